package experiment

const (
	// mostContenders, of candidates or of the model's rows, are all judged. Of more, a shortlist is.
	mostContenders = 4096
	// mostIncumbents are enough to hold the best row of each member.
	mostIncumbents = 16
	// regionRows stand for the region to explore.
	regionRows = 512
	// Past surveyAbove rows, a covariance by any solver but the dense one takes too long to search with. Some rows are
	// then sampled from the candidates, or from surveyedPoints of a box. Their joint covariance takes about a second.
	surveyAbove, surveyedPoints       = 500, 8192
	surveyRows, approximateSurveyRows = 1024, 192
	// leastSize, as a share of the greatest variance, keeps a row's weight in that sample finite.
	leastSize = 1e-9
	// Rows are scored in pieces, since each member keeps a number for every row, or for every row and anchor.
	improvementPiece, covariancePiece = 8192, 256
)

// The search of a box.
const (
	// roughMembers guide it, at a share of the cost of all.
	roughMembers = 6
	// It starts from points that are spread evenly, and from others near the best rows.
	spreadPoints, spreadPointsPerSide, nearPoints = 64, 48, 128
	// Up to mostStarts of the startContenders are climbed from, and the exactContenders are also judged as they are.
	startContenders, mostStarts, exactContenders = 64, 5, 8
	// The best is then climbed further with all members.
	roughSteps, exactSteps = 12, 5
)

// Distances in the unit cube.
const (
	// Scores are taken to vary over no less than finestShare of the rows' spacing. A difference takes deltaShare of that,
	// and a first step so many times it.
	finestShare, deltaShare  = 0.02, 0.02
	roughStride, exactStride = 4, 1
	widestNear               = 0.3
	// startGap, on each side, parts the starts.
	startGap = 0.07
	// A batch's rows differ by batchGap along some side, or by less if that would rule out over batchCover of it.
	batchGap, batchCover = 0.01, 0.5
)
