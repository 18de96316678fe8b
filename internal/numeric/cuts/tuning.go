package cuts

const (
	widthSample = 256 // points, which rank the axes well enough

	// A ball of ballPoints gives a density to about a fifth. A cell holds cellPoints, and so lies within cellRadii of such
	// a ball about its centre, unless it takes in sparser ground.
	ballPoints, cellPoints, cellRadii = 32, 24, 1.5
)
