package tiled

// The samples.
const (
	// An even sample of sampleRows, or samplePerTile for each tile, sets the cuts. A tile's count is then right to a fifth at worst.
	sampleRows, samplePerTile = 1 << 17, 32
	// maxTiles bounds that sample, and so the driver's memory. maxLabels does so for the rows that show each label.
	maxTiles, maxLabels = 1 << 16, 10000

	// Learning starts on evenRows of it, which tell of long lengths, and on all the rows in some patches, which tell of short ones.
	evenRows, patches, patchRows = 20000, 8, 2000
	// A patch is sought in a ball that should hold patchMargin times its rows, judged by at least patchProbes of the sample's.
	patchMargin, patchProbes = 2, 32
	// rareRows of each label are kept, in case some cannot be used.
	rareRows = 3
)

// Tiles and halos.
const (
	// defaultTileCells keeps a process under half a gigabyte, and the halos near a fifth of the rows.
	defaultTileCells, leastTileRows = 400000, 1000

	// A row goes to each tile that reaches into the ball of its coarseHalo nearest rows of lower key, or of its leastHalo nearest of all.
	// A query takes up to about as many of each.
	coarseHalo, leastHalo = 256, 512
	// The first commonRows by key go to every tile, and are the head of the order.
	commonRows = 128
	// The order goes by the ball of spacingRows, and at random within the densest finestShare of the rows.
	spacingRows, finestShare = 32, 0.1
	// Halos are thinned until a tile holds at most mostHeld times its own rows and spareHeld more, but not below thinnestHalo.
	mostHeld, spareHeld, thinnestHalo = 3, 50000, 16

	// Where rows are dense and noisy, the halo grows for as long as twice the rows, in haloPools pools, leave less than
	// haloGain of the variance at haloProbes places. Pools lose a little themselves, so it takes haloMargin times that.
	haloPools, haloProbes, haloGain, haloMargin = 96, 24, 0.98, 3

	// The tiles are cut again if the learned metric finds less than keptNear of each probe's nearRows among twice as many in
	// that of the cuts, as happens past a stretch of about 2.5, or if the halo should be haloGrowth times as large.
	nearRows, keptNear, haloGrowth = 32, 0.95, 3
)

// Learning.
const (
	// A step is taken on trust once it should gain less than leastGain of log evidence, or gainPerCell for each cell.
	// A Kullback-Leibler divergence of a millionth a cell moves no band.
	leastGain, gainPerCell = 0.2, 1e-6
	// mostPasses are made in each of mostRounds. Another round follows new cuts, or stand-ins whose parameters moved by settledMove.
	mostPasses, mostRounds, settledMove = 30, 4, 0.1
	// Stand-ins also follow the trend, until a round moves it by settledTrend, of which the last pass leaves half the square.
	// A round lowers a rate by a factor of e at most, so a label with far too few events takes many.
	mostTrendRounds, settledTrend = 12, 0.2
)
