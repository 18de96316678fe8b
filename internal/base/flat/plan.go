package flat

import (
	"reflect"
	"sync"
	"unsafe"
)

// A plan lists the parts of a type, with its structs opened out. Reflection on each value would cost several times the copying.
type plan struct {
	parts []part
	size  uintptr
}

type part struct {
	// kind is Float64, String, Slice, Pointer, one of the unsigned ones for any integer or bool of that size, or Invalid
	// for what must be zero.
	kind   reflect.Kind
	offset uintptr
	typ    reflect.Type
	// elem is that of a slice or pointer. It is made on first use, since a type may hold itself.
	elem func() *plan
	// floats marks a slice of them.
	floats bool
}

// slice is the layout of any slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

var plans sync.Map

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	p := &plan{size: t.Size()}
	p.add(t, 0, true)
	plans.Store(t, p)
	return p
}

var unsigned = [...]reflect.Kind{1: reflect.Uint8, 2: reflect.Uint16, 4: reflect.Uint32, 8: reflect.Uint64}

func (p *plan) add(t reflect.Type, offset uintptr, exported bool) {
	next := part{offset: offset, typ: t}
	switch kind := t.Kind(); {
	case !exported:
	case kind == reflect.Struct:
		for f := range t.Fields() {
			p.add(f.Type, offset+f.Offset, f.IsExported())
		}
		return
	case kind == reflect.Slice, kind == reflect.Pointer:
		next.kind, next.floats = kind, t.Elem().Kind() == reflect.Float64
		next.elem = sync.OnceValue(func() *plan { return planOf(t.Elem()) })
	case kind == reflect.Float64, kind == reflect.String:
		next.kind = kind
	case reflect.Bool <= kind && kind <= reflect.Uintptr:
		next.kind = unsigned[t.Size()]
	}
	p.parts = append(p.parts, next)
}
