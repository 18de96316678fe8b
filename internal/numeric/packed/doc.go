// Package packed is dense linear algebra on matrices that are kept in the microkernel's own format.
//
// BLIS copies operands into packed panels for every product. Here a matrix lives as strips of eight
// rows (see package simd), and every cubic operation is arranged as C −= A·Bᵀ on such strips, so
// factorising, solving and inverting pack nothing. Callers see only small row-major blocks.
//
// Sizes are padded to whole strips, with zeros, or with the identity in a triangle. The order of the
// operations on an element depends on the sizes and the vector path alone, never on the threads.
package packed
