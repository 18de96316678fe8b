package space

const (
	tileRows, tileColumns = 64, 256 // a tile of the kernel matrix stays in the second-level cache
	// A task of an adjoint, or of a product with G, reads this many numbers, which pays for starting it.
	adjointTask, productTask = 1 << 17, 1 << 18
)
