package nearby

import (
	"math/bits"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
)

// ClusterDims is the most coordinates that Clusters takes.
const ClusterDims = 3

// Clusters halves a box around the points until, in each part, the Σ mass·distance² about the centre of mass is at
// most inertia. It returns each point's part, numbered in the order of their first points. Masses are positive.
func Clusters(p Points, masses []float64, around Box, inertia float64) (cluster []int32, count int) {
	var whole cell
	copy(whole.centre[:], around.Centre)
	copy(whole.half[:], around.Half)
	c := clusterer{points: p, masses: masses, inertia: inertia, first: memory.Zeros[int32](p.Len())}
	var starts []int32
	c.ids, starts = newGrid(whole, min(bits.Len(uint(p.Len()/gridPoints)), mostGridHalvings)).sort(p)
	c.descend(new([]body), starts, whole, 0)
	cluster = c.first
	for i, first := range cluster {
		if int(first) < i {
			cluster[i] = cluster[first]
		} else {
			cluster[i] = int32(count)
			count++
		}
	}
	return cluster, count
}

type body struct {
	x    [ClusterDims]float64
	mass float64
	id   int32
}

type clusterer struct {
	points  Points
	masses  []float64
	inertia float64
	ids     []int32 // of the points, by their cells of a grid
	first   []int32 // by point, the first of its cluster
}

// descend takes a part that is whole cells of the grid, whose points begin at starts. Only the parts that it ends with
// become bodies, which so stay in cache.
func (c *clusterer) descend(scratch *[]body, starts []int32, part cell, depth int) {
	ids, middle := c.ids[starts[0]:starts[len(starts)-1]], len(starts)/2
	if len(starts) == 2 || c.areCompact(scratch, ids) {
		c.divide(c.bodies(scratch, ids), part, depth)
		return
	}
	_, lower, upper := part.halves()
	if len(ids) < sharedLeaves*leafSize {
		c.descend(scratch, starts[:middle+1], lower, depth+1)
		c.descend(scratch, starts[middle:], upper, depth+1)
		return
	}
	c.descendApart(scratch, starts[:middle+1], starts[middle:], lower, upper, depth+1)
}

func (c *clusterer) descendApart(scratch *[]body, left, right []int32, lower, upper cell, depth int) {
	var other sync.WaitGroup
	other.Go(func() { c.descend(new([]body), left, lower, depth) })
	c.descend(scratch, right, upper, depth)
	other.Wait()
}

// areCompact tries ever more of the points, since the first few of a large part show that it is not.
func (c *clusterer) areCompact(scratch *[]body, ids []int32) bool {
	for count := 0; count < len(ids); {
		if count = min(max(2*count, gridPoints/2), len(ids)); !c.isCompact(c.bodies(scratch, ids[:count])) {
			return false
		}
	}
	return true
}

func (c *clusterer) bodies(scratch *[]body, ids []int32) []body {
	*scratch = arrays.Resized(*scratch, len(ids))
	for i, id := range ids {
		b := &(*scratch)[i]
		b.mass, b.id = c.masses[id], id
		for d, x := range c.points.At(id) {
			b.x[d] = x
		}
	}
	return *scratch
}

func (c *clusterer) divide(bodies []body, part cell, depth int) {
	if len(bodies) < 2 || depth == mostClusterDepth || c.isCompact(bodies) {
		first := int32(len(c.first))
		for i := range bodies {
			first = min(first, bodies[i].id)
		}
		for i := range bodies {
			c.first[bodies[i].id] = first
		}
		return
	}
	d, lower, upper := part.halves()
	left := 0
	for i, middle := 0, part.centre[d]; i < len(bodies); i++ {
		isLeft := arith.Bit(bodies[i].x[d] < middle)
		bodies[i], bodies[left] = bodies[left], bodies[i]
		left += isLeft
	}
	c.divide(bodies[:left], lower, depth+1)
	c.divide(bodies[left:], upper, depth+1)
}

// isCompact adds one body at a time, which can only raise the inertia.
func (c *clusterer) isCompact(bodies []body) bool {
	centre, mass, inertia := bodies[0].x, bodies[0].mass, 0.0
	for i := 1; i < len(bodies) && inertia <= c.inertia; i++ {
		b := &bodies[i]
		share := b.mass / (mass + b.mass)
		u, v, w := b.x[0]-centre[0], b.x[1]-centre[1], b.x[2]-centre[2]
		inertia, mass = inertia+mass*share*(u*u+v*v+w*w), mass+b.mass
		centre[0], centre[1], centre[2] = centre[0]+share*u, centre[1]+share*v, centre[2]+share*w
	}
	return inertia <= c.inertia
}
