// Package flat keeps a value as one string, which is small and which the collector need not scan. It is for
// memory, not for files: the layout is that of the running program's types.
package flat

import (
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"sync"
	"unsafe"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
)

var buffers = sync.Pool{New: func() any { return new(packer) }}

// Pack takes numbers, text, and slices of, pointers to and structs of such values, with no cycles. It reports false
// if anything else, or an unexported field, is not zero.
func Pack[T any](value *T) (packed string, ok bool) { return PackInto(nil, value) }

// PackInto is Pack in the memory of a store.
func PackInto[T any](s *Store, value *T) (packed string, ok bool) {
	p := buffers.Get().(*packer)
	defer buffers.Put(p)
	p.last = ""
	if p.bytes, ok = p.put(p.bytes[:0], planOf(reflect.TypeFor[T]()), unsafe.Pointer(value)); !ok {
		return "", false
	}
	return s.keep(p.bytes), true
}

// Unpack returns a deep copy of the T that was packed. Its short strings are parts of packed.
func Unpack[T any](packed string) *T {
	value := new(T)
	(&unpacker{packed: packed}).get(0, planOf(reflect.TypeFor[T]()), unsafe.Pointer(value))
	return value
}

type packer struct {
	bytes []byte
	// last is the latest long text.
	last string
}

// appendFloat writes a count and that many leading bytes, since round numbers end in zeros.
func appendFloat(b []byte, x float64) []byte {
	word := math.Float64bits(x)
	zeros := bits.TrailingZeros64(word) / 8
	b = binary.BigEndian.AppendUint64(append(b, byte(8-zeros)), word)
	return b[:len(b)-zeros]
}

// put appends a value to b.
func (p *packer) put(b []byte, of *plan, value unsafe.Pointer) (_ []byte, ok bool) {
	ok = true
	for k := 0; k < len(of.parts) && ok; k++ {
		part := &of.parts[k]
		switch at := unsafe.Add(value, part.offset); part.kind {
		case reflect.Float64:
			b = appendFloat(b, *(*float64)(at))
		case reflect.String:
			b = p.text(b, *(*string)(at))
		case reflect.Slice:
			b, ok = p.list(b, part, (*slice)(at))
		case reflect.Pointer:
			to := *(*unsafe.Pointer)(at)
			if b = append(b, byte(arith.Bit(to != nil))); to != nil {
				b, ok = p.put(b, part.elem(), to)
			}
		case reflect.Uint8:
			b = binary.AppendUvarint(b, uint64(*(*uint8)(at)))
		case reflect.Uint16:
			b = binary.AppendUvarint(b, uint64(*(*uint16)(at)))
		case reflect.Uint32:
			b = binary.AppendUvarint(b, uint64(*(*uint32)(at)))
		case reflect.Uint64:
			b = binary.AppendUvarint(b, *(*uint64)(at))
		default:
			ok = reflect.NewAt(part.typ, at).Elem().IsZero()
		}
	}
	return b, ok
}

// list writes one more than the length, or zero for nil, and then the elements.
func (p *packer) list(b []byte, of *part, s *slice) (_ []byte, ok bool) {
	if s.data == nil {
		return append(b, 0), true
	}
	b, ok = binary.AppendUvarint(b, uint64(s.len)+1), true
	if of.floats {
		for _, x := range unsafe.Slice((*float64)(s.data), s.len) {
			b = appendFloat(b, x)
		}
		return b, true
	}
	for i, elem := 0, of.elem(); i < s.len && ok; i++ {
		b, ok = p.put(b, elem, unsafe.Add(s.data, uintptr(i)*elem.size))
	}
	return b, ok
}

// The methods of an unpacker take a place in packed, and return the place after what they read.
type unpacker struct {
	packed, last string
	// floats serves short lists of them, which would otherwise take most of the time.
	floats arrays.Slab
}

const slabFloats = 64

func (u *unpacker) number(from int) (next int, n uint64) {
	for shift := 0; ; from, shift = from+1, shift+7 {
		b := u.packed[from]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return from + 1, n
		}
	}
}

func (u *unpacker) float(from int) (next int, x float64) {
	count, word := int(u.packed[from]), uint64(0)
	for _, b := range []byte(u.packed[from+1:][:count]) {
		word = word<<8 | uint64(b)
	}
	return from + 1 + count, math.Float64frombits(word << (64 - 8*count))
}

// get fills in a zero value.
func (u *unpacker) get(from int, of *plan, value unsafe.Pointer) (next int) {
	for k := range of.parts {
		part, n := &of.parts[k], uint64(0)
		if part.kind != reflect.Invalid && part.kind != reflect.Float64 {
			if from, n = u.number(from); n == 0 {
				continue
			}
		}
		switch at := unsafe.Add(value, part.offset); part.kind {
		case reflect.Float64:
			from, *(*float64)(at) = u.float(from)
		case reflect.String:
			from, *(*string)(at) = u.text(from, n)
		case reflect.Slice:
			from = u.list(from, part, (*slice)(at), int(n-1))
		case reflect.Pointer:
			to := reflect.New(part.typ.Elem()).UnsafePointer()
			from, *(*unsafe.Pointer)(at) = u.get(from, part.elem(), to), to
		case reflect.Uint8:
			*(*uint8)(at) = uint8(n)
		case reflect.Uint16:
			*(*uint16)(at) = uint16(n)
		case reflect.Uint32:
			*(*uint32)(at) = uint32(n)
		case reflect.Uint64:
			*(*uint64)(at) = n
		default:
		}
	}
	return from
}

func (u *unpacker) list(from int, of *part, s *slice, n int) (next int) {
	if of.floats {
		if len(u.floats) <= n {
			u.floats = make(arrays.Slab, max(n, min(slabFloats, (len(u.packed)-from)/8)))
		}
		list := u.floats.Take(n)
		for i := range list {
			from, list[i] = u.float(from)
		}
		*s = slice{unsafe.Pointer(unsafe.SliceData(list)), n, n}
		return from
	}
	*s = slice{reflect.MakeSlice(of.typ, n, n).UnsafePointer(), n, n}
	for i, elem := 0, of.elem(); i < n; i++ {
		from = u.get(from, elem, unsafe.Add(s.data, uintptr(i)*elem.size))
	}
	return from
}
