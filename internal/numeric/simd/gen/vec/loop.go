package vec

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Base loads the address of a slice parameter's first element.
func Base(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

// Len loads the length of a slice parameter.
func Len(param string) reg.Register { return build.Load(build.Param(param).Len(), build.GP64()) }

// Word loads an int or pointer parameter.
func Word(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

// Scalar returns a float64 parameter in every lane.
func (v ISA) Scalar(param string) Reg {
	p, err := build.Param(param).Resolve()
	check(err)
	return v.Broadcast(p.Addr)
}

// Return stores the low lane of an XMM register as the routine's float64 result.
func Return(x reg.Register) {
	p, err := build.ReturnIndex(0).Resolve()
	check(err)
	build.VMOVSD(x, p.Addr)
}

var labels int

// NewLabel returns an unused label. Place it with build.Label(string(l)).
func NewLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

// Repeat emits a loop that runs body count times, or not at all if count ≤ 0. It keeps count.
func Repeat(count Op, body func()) {
	left, top, done := build.GP64(), NewLabel("repeat"), NewLabel("done")
	build.MOVQ(count, left)
	build.TESTQ(left, left)
	build.JLE(done)
	build.Label(string(top))
	body()
	build.DECQ(left)
	build.JNZ(top)
	build.Label(string(done))
}

// Cursor is one vector's place in a loop over slices.
type Cursor struct {
	Slot  int // which copy of an unrolled body this is, for the choice of accumulator
	v     ISA
	index reg.Register
	tail  *Mask
}

// Each emits a loop over n elements: unroll vectors at a time, then single vectors, then one
// masked vector for the rest.
func (v ISA) Each(n reg.Register, unroll int, body func(at Cursor)) {
	index, left := build.GP64(), build.GP64()
	build.XORQ(index, index)
	build.MOVQ(n, left)
	loop := func(vectors int) {
		top, done, step := NewLabel("each"), NewLabel("done"), operand.U32(vectors*v.Lanes)
		build.CMPQ(left, step)
		build.JL(done)
		build.Label(string(top))
		for slot := range vectors {
			body(Cursor{Slot: slot, v: v, index: index})
		}
		build.ADDQ(step, index)
		build.SUBQ(step, left)
		build.CMPQ(left, step)
		build.JGE(top)
		build.Label(string(done))
	}
	if unroll > 1 {
		loop(unroll)
	}
	loop(1)

	done := NewLabel("done")
	build.TESTQ(left, left)
	build.JLE(done)
	tail := v.firstLanes(left)
	body(Cursor{v: v, index: index, tail: &tail})
	build.Label(string(done))
}

// firstLanes returns the mask of the first count lanes, and overwrites count.
func (v ISA) firstLanes(count reg.Register) Mask {
	const on = ^uint64(0)
	table := build.GP64()
	build.LEAQ(Table(on, on, on, on, on, on, on, on, 0, 0, 0, 0, 0, 0, 0, 0), table)
	build.NEGQ(count)
	return v.negative(v.Load(operand.Mem{Base: table, Index: count, Scale: 8, Disp: 64}))
}

// negative returns, for Select and for masked moves, the lanes whose sign bit is set.
func (v ISA) negative(a Reg) Mask {
	if !v.Wide() {
		return Mask{a}
	}
	k := build.K()
	build.VPMOVQ2M(a, k)
	return Mask{k}
}

func (c Cursor) at(base reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: c.index, Scale: 8, Disp: c.Slot * c.v.Bytes()}
}

// Load reads this place of the slice at base. Lanes past the end are zero.
func (c Cursor) Load(base reg.Register) Reg {
	r := c.v.New()
	switch {
	case c.tail == nil:
		build.VMOVUPD(c.at(base), r)
	case c.v.Wide():
		build.VMOVUPD_Z(c.at(base), c.tail.Register, r)
	default:
		build.VMASKMOVPD(c.at(base), c.tail.Register, r)
	}
	return r
}

// Store writes this place of the slice at base, and nothing past its end.
func (c Cursor) Store(base reg.Register, a Reg) {
	switch {
	case c.tail == nil:
		build.VMOVUPD(a, c.at(base))
	case c.v.Wide():
		build.VMOVUPD(a, c.tail.Register, c.at(base))
	default:
		build.VMASKMOVPD(a, c.tail.Register, c.at(base))
	}
}
