package vec

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	// Reg is a vector register. Operations return a new one unless their name ends in To.
	Reg = reg.VecVirtual
	// Op is a vector register or a full vector in memory.
	Op = operand.Op
)

// New returns an undefined register.
func (v ISA) New() Reg {
	if v.Wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// Zero returns a register of zeros.
func (v ISA) Zero() Reg {
	r := v.New()
	build.VXORPD(r, r, r)
	return r
}

// Load returns a copy of a.
func (v ISA) Load(a Op) Reg {
	r := v.New()
	v.pick(a, build.VMOVUPD, build.VBROADCASTSD)(a, r)
	return r
}

// Store writes a whole register.
func (v ISA) Store(dst operand.Mem, a Reg) { build.VMOVUPD(a, dst) }

// Broadcast returns the float64 at m in every lane.
func (v ISA) Broadcast(m operand.Mem) Reg {
	r := v.New()
	build.VBROADCASTSD(m, r)
	return r
}

var (
	tables    = map[string]operand.Mem{}
	constants = map[Op]bool{}
)

// Table returns read-only memory that holds these words.
func Table(words ...uint64) operand.Mem {
	key := fmt.Sprint(words)
	if m, ok := tables[key]; ok {
		return m
	}
	m := build.GLOBL(fmt.Sprintf("table%d", len(tables)), build.RODATA|build.NOPTR)
	for i, w := range words {
		build.DATA(8*i, operand.U64(w))
	}
	tables[key] = m
	return m
}

// Bits returns memory with this word in every lane.
func (v ISA) Bits(w uint64) operand.Mem {
	m := Table(w, w, w, w, w, w, w, w)
	constants[m] = true
	return m
}

// Const returns memory with x in every lane.
func (v ISA) Const(x float64) operand.Mem { return v.Bits(math.Float64bits(x)) }

// pick chooses the form of an instruction that broadcasts its operand, if that is a constant and the
// vectors are wide. Go aligns data to 32 bytes only, so a whole vector may straddle two cache lines.
func (v ISA) pick(operand Op, plain, broadcasting func(...Op)) func(...Op) {
	if v.Wide() && constants[operand] {
		return broadcasting
	}
	return plain
}

func (v ISA) inRegister(a Op) Op {
	if operand.IsMem(a) {
		return v.Load(a)
	}
	return a
}

func (v ISA) binary(instruction func(...Op), a, b Op) Reg {
	r := v.New()
	instruction(b, v.inRegister(a), r)
	return r
}

// Add returns a + b.
func (v ISA) Add(a, b Op) Reg { return v.binary(v.pick(b, build.VADDPD, build.VADDPD_BCST), a, b) }

// Sub returns a − b.
func (v ISA) Sub(a, b Op) Reg { return v.binary(v.pick(b, build.VSUBPD, build.VSUBPD_BCST), a, b) }

// Mul returns a·b.
func (v ISA) Mul(a, b Op) Reg { return v.binary(v.pick(b, build.VMULPD, build.VMULPD_BCST), a, b) }

// Div returns a/b.
func (v ISA) Div(a, b Op) Reg { return v.binary(v.pick(b, build.VDIVPD, build.VDIVPD_BCST), a, b) }

// Min returns the smaller of a and b, or b if either is NaN.
func (v ISA) Min(a, b Op) Reg { return v.binary(v.pick(b, build.VMINPD, build.VMINPD_BCST), a, b) }

// Max returns the larger of a and b, or b if either is NaN.
func (v ISA) Max(a, b Op) Reg { return v.binary(v.pick(b, build.VMAXPD, build.VMAXPD_BCST), a, b) }

// And returns the bits set in both a and b.
func (v ISA) And(a, b Op) Reg { return v.binary(v.pick(b, build.VANDPD, build.VANDPD_BCST), a, b) }

// Or returns the bits set in a or b.
func (v ISA) Or(a, b Op) Reg { return v.binary(v.pick(b, build.VORPD, build.VORPD_BCST), a, b) }

// Xor returns the bits in which a and b differ.
func (v ISA) Xor(a, b Op) Reg { return v.binary(v.pick(b, build.VXORPD, build.VXORPD_BCST), a, b) }

// AddInt adds lanes as 64-bit integers.
func (v ISA) AddInt(a, b Op) Reg { return v.binary(v.pick(b, build.VPADDQ, build.VPADDQ_BCST), a, b) }

// ShiftLeft shifts each lane's bits up.
func (v ISA) ShiftLeft(a Op, by uint8) Reg { return v.binary(build.VPSLLQ, a, operand.U8(by)) }

// ShiftRight shifts each lane's bits down, filling with zeros.
func (v ISA) ShiftRight(a Op, by uint8) Reg { return v.binary(build.VPSRLQ, a, operand.U8(by)) }

const signBit = 1 << 63

// Abs returns |a|.
func (v ISA) Abs(a Op) Reg { return v.And(a, v.Bits(signBit-1)) }

// Neg returns −a.
func (v ISA) Neg(a Op) Reg { return v.Xor(a, v.Bits(signBit)) }

// Sqrt returns √a.
func (v ISA) Sqrt(a Op) Reg {
	r := v.New()
	build.VSQRTPD(a, r)
	return r
}

// AddTo sets acc += a.
func (v ISA) AddTo(acc Reg, a Op) { build.VADDPD(a, acc, acc) }

// MulAddTo sets acc += a·b.
func (v ISA) MulAddTo(acc Reg, a, b Op) {
	v.pick(b, build.VFMADD231PD, build.VFMADD231PD_BCST)(b, v.inRegister(a), acc)
}

// MulSubTo sets acc −= a·b.
func (v ISA) MulSubTo(acc Reg, a, b Op) {
	v.pick(b, build.VFNMADD231PD, build.VFNMADD231PD_BCST)(b, v.inRegister(a), acc)
}

// MulAdd returns a·b + c.
func (v ISA) MulAdd(a, b, c Op) Reg {
	r := v.Load(c)
	v.MulAddTo(r, a, b)
	return r
}

// Poly returns c[0] + c[1]·x + c[2]·x² + … by Horner's rule.
func (v ISA) Poly(x Reg, c ...float64) Reg {
	p := v.Load(v.Const(c[len(c)-1]))
	for i := len(c) - 2; i >= 0; i-- {
		next := v.Const(c[i])
		v.pick(next, build.VFMADD213PD, build.VFMADD213PD_BCST)(next, x, p)
	}
	return p
}

// Relation is a comparison of lanes.
type Relation uint8

// Only NotLess holds where a lane is NaN.
const (
	Equal     Relation = 0x00
	Less      Relation = 0x11
	LessEqual Relation = 0x12
	NotLess   Relation = 0x15
	Greater   Relation = 0x1e
)

// Mask is a truth value per lane.
type Mask struct{ reg.Register }

// Compare returns the lanes in which a stands in this relation to b.
func (v ISA) Compare(a Op, rel Relation, b Op) Mask {
	var m reg.Register = build.K()
	if !v.Wide() {
		m = v.New()
	}
	v.pick(b, build.VCMPPD, build.VCMPPD_BCST)(operand.U8(rel), b, v.inRegister(a), m)
	return Mask{m}
}

// Select returns yes in the lanes of m, and no in the others.
func (v ISA) Select(m Mask, yes, no Op) Reg {
	r := v.New()
	if v.Wide() {
		build.VBLENDMPD(yes, v.inRegister(no), m.Register, r)
	} else {
		build.VBLENDVPD(m.Register, yes, v.inRegister(no), r)
	}
	return r
}

// Keep returns a in the lanes of m, and zero in the others.
func (v ISA) Keep(m Mask, a Op) Reg {
	if !v.Wide() {
		return v.And(m.Register, a)
	}
	r := v.New()
	build.VMOVUPD_Z(a, m.Register, r)
	return r
}

// Sum returns an XMM register whose low lane is the sum of the lanes of a.
func (v ISA) Sum(a Reg) reg.Register { return v.Reduce(build.VADDPD, a) }

// Reduce folds the lanes of a with an instruction such as VMAXPD, into the low lane of an XMM register.
func (v ISA) Reduce(instruction func(...Op), a Reg) reg.Register {
	if v.Wide() {
		half := build.YMM()
		build.VEXTRACTF64X4(operand.U8(1), a, half)
		instruction(a.AsY(), half, half)
		a = half
	}
	pair, high := build.XMM(), build.XMM()
	build.VEXTRACTF128(operand.U8(1), a, pair)
	instruction(a.AsX(), pair, pair)
	build.VUNPCKHPD(pair, pair, high)
	instruction(high, pair, pair)
	return pair
}
