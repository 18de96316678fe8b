package simd

// The matrix microkernels work on strips. A strip holds Strip rows of a matrix, column after column:
// element (i, j) is at index j·Strip + i, so a column is one cache line. Results that underflow become
// zero, since subnormals stall a factorisation. An element's bits do not depend on which other strips
// share the call. Callers keep calls short, by the sizes in Blocking.

const (
	// Strip is the number of rows in a strip, and the side of a tile.
	Strip = 8
	// Group is the number of rows that TileSub holds in registers at once. Fewer are slower.
	Group = 3 * Strip
)

// Blocking sizes the part of A that stays in the level 2 cache while strips of B pass by.
type Blocking struct {
	Rows  int // a multiple of Group
	Depth int // a multiple of Strip
}

var tuning = [...]struct {
	Blocking
	passes int // how often the register tile runs through B for one Group
}{
	Portable: {Blocking{Rows: 96, Depth: 128}, 1},
	AVX2:     {Blocking{Rows: 96, Depth: 128}, 4},
	AVX512:   {Blocking{Rows: 192, Depth: 256}, 1},
	NEON:     {Blocking{Rows: 96, Depth: 256}, 2},
}

// Blocks returns the block sizes of the active path.
func Blocks() Blocking { return tuning[active].Blocking }

func checkColumns(strips [][]float64, lo, count int) {
	for _, s := range strips {
		if lo < 0 || len(s) < (lo+count)*Strip {
			panic("simd: strip is too short")
		}
	}
}

// TileSub sets C −= A·Bᵀ. B is the strip b, of k columns, with k a multiple of Strip. A is k columns of
// the strips a from aCol, and C is Strip columns of as many strips c from cCol.
// next is the following call's b, if known, which is fetched into cache meanwhile.
func TileSub(c [][]float64, cCol int, a [][]float64, aCol int, b, next []float64) {
	if len(b) == 0 || len(c) == 0 {
		return
	}
	if len(b)%(Strip*Strip) != 0 {
		panic("simd: depth is not a multiple of Strip")
	}
	checkColumns(c, cCol, Strip)
	checkColumns(a[:len(c)], aCol, len(b)/Strip)
	if len(next) == 0 {
		tileSub(c, cCol, a, aCol, b, &b[0], 0)
		return
	}
	// Each turn of the inner loop takes 256 bytes of b. All passes together step through next once.
	passes := tuning[active].passes * max(1, len(c)*Strip/Group)
	tileSub(c, cCol, a, aCol, b, &next[0], 255/passes+1)
}

// TileForward sets C = C·L⁻ᵀ, for Strip columns of the strips c from col. L is the lower triangle of
// the tile at the start of the strip l, and recip holds the reciprocals of its diagonal.
func TileForward(c [][]float64, col int, l, recip []float64) {
	checkColumns(c, col, Strip)
	tileForward(c, col, (*[64]float64)(l), (*[8]float64)(recip))
}

// TileBackward sets C = C·L⁻¹, with the arguments of TileForward.
func TileBackward(c [][]float64, col int, l, recip []float64) {
	checkColumns(c, col, Strip)
	tileBackward(c, col, (*[64]float64)(l), (*[8]float64)(recip))
}

// StripsSubVec sets y −= A·x, where A is len(x) columns of the strips a from col.
// It subtracts column after column, so splitting x over several calls changes no bit.
func StripsSubVec(y []float64, a [][]float64, col int, x []float64) {
	checkColumns(a, col, len(x))
	stripsSubVec(y[:len(a)*Strip], a, col, x)
}

// StripsAddScaled adds to the strip sum each of the strips a, from col, with its rows scaled by x.
// The sums down the columns of sum thus grow by Aᵀx.
func StripsAddScaled(sum []float64, a [][]float64, col int, x []float64) {
	checkColumns(a, col, len(sum)/Strip)
	stripsAddScaled(sum, a, col, x[:len(a)*Strip])
}

// Transpose copies tiles, each transposed: dst[t·dstStep + j·dstStride + i] = src[t·srcStep + i·srcStride + j]
// for t < tiles and i, j < Strip. Strides and steps are not negative.
func Transpose(dst []float64, dstStride, dstStep int, src []float64, srcStride, srcStep, tiles int) {
	if tiles > 0 {
		_ = dst[(tiles-1)*dstStep+(Strip-1)*(dstStride+1)]
		_ = src[(tiles-1)*srcStep+(Strip-1)*(srcStride+1)]
		transpose(dst, dstStride, dstStep, src, srcStride, srcStep, tiles)
	}
}
