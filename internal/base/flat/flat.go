// Package flat keeps a value as one string, which is small and which the collector need not scan. It is for
// memory, not for files: the layout is that of the running program's types.
package flat

import (
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

var buffers = sync.Pool{New: func() any { return new(packer) }}

// Pack takes numbers, text, and slices of, pointers to and structs of such values, with no cycles. It reports false
// if anything else, or an unexported field, is not zero.
func Pack[T any](value *T) (packed string, ok bool) {
	p := buffers.Get().(*packer)
	defer buffers.Put(p)
	p.bytes, p.last = p.bytes[:0], ""
	if !p.put(reflect.ValueOf(value).Elem()) {
		return "", false
	}
	return string(p.bytes), true
}

// Unpack returns a deep copy of the T that was packed. Its short strings are parts of packed.
func Unpack[T any](packed string) *T {
	value := new(T)
	(&unpacker{rest: packed}).get(reflect.ValueOf(value).Elem())
	return value
}

type packer struct {
	bytes []byte
	// last is the latest long text.
	last string
}

func (p *packer) number(n uint64) { p.bytes = binary.AppendUvarint(p.bytes, n) }

// float reverses the bytes, since round numbers end in zeros.
func (p *packer) float(x float64) { p.number(bits.ReverseBytes64(math.Float64bits(x))) }

// present writes whether there is anything, and returns that.
func (p *packer) present(is bool) bool {
	if p.bytes = append(p.bytes, 0); is {
		p.bytes[len(p.bytes)-1] = 1
	}
	return is
}

func (p *packer) put(v reflect.Value) bool {
	switch kind := v.Kind(); {
	case !v.CanSet():
		return v.IsZero()
	case kind == reflect.Float64:
		p.float(v.Float())
	case kind == reflect.Slice:
		if !p.present(!v.IsNil()) {
			break
		}
		p.number(uint64(v.Len()))
		for i := range v.Len() {
			if !p.put(v.Index(i)) {
				return false
			}
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if !p.put(v.Field(i)) {
				return false
			}
		}
	case kind == reflect.String:
		p.text(v.String())
	case kind == reflect.Pointer:
		return !p.present(!v.IsNil()) || p.put(v.Elem())
	case kind == reflect.Bool:
		p.present(v.Bool())
	case v.CanInt():
		p.number(uint64(v.Int()))
	case v.CanUint():
		p.number(v.Uint())
	default:
		return v.IsZero()
	}
	return true
}

type unpacker struct {
	rest, last string
	// floats serves short lists of them, which would otherwise take most of the time.
	floats arrays.Slab
}

const slabFloats = 64

func (u *unpacker) float() float64 { return math.Float64frombits(bits.ReverseBytes64(u.number())) }

func (u *unpacker) list(n int) []float64 {
	if len(u.floats) <= n {
		u.floats = make(arrays.Slab, max(n, slabFloats))
	}
	list := u.floats.Take(n)
	for i := range list {
		list[i] = u.float()
	}
	return list
}

func (u *unpacker) number() (n uint64) {
	for i := 0; ; i++ {
		b := u.rest[i]
		if n |= uint64(b&0x7f) << (7 * i); b < 0x80 {
			u.rest = u.rest[i+1:]
			return n
		}
	}
}

func (u *unpacker) get(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Float64:
		v.SetFloat(u.float())
	case kind == reflect.Slice:
		if u.number() == 0 {
			return
		}
		n := int(u.number())
		if list, ok := reflect.TypeAssert[*[]float64](v.Addr()); ok {
			*list = u.list(n)
			return
		}
		v.Grow(max(n, 1)) // an empty slice is not nil
		v.SetLen(n)
		v.SetCap(n)
		for i := range n {
			u.get(v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			u.get(v.Field(i))
		}
	case kind == reflect.String:
		v.SetString(u.text())
	case kind == reflect.Pointer:
		if u.number() != 0 {
			v.Set(reflect.New(v.Type().Elem()))
			u.get(v.Elem())
		}
	case kind == reflect.Bool:
		v.SetBool(u.number() != 0)
	case v.CanInt():
		v.SetInt(int64(u.number()))
	case v.CanUint():
		v.SetUint(u.number())
	}
}
