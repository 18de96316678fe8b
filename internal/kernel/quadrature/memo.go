package quadrature

import (
	"math"
	"math/bits"
)

// Memo maps a geometry to the numbers that were worked out for it. Calendars and grids repeat a
// few geometries many times. It is a hash table with open addressing, emptied when it is full.
type Memo struct {
	keySize, rowSize int
	slots            []int32   // a row's number plus one, or zero
	rows             []float64 // each a key, then its numbers
	count            int
}

// Reset empties the memo and keeps its memory.
func (m *Memo) Reset(keySize, numbers int) {
	if m.slots == nil || 32*m.count < len(m.slots) {
		m.slots = make([]int32, 256)
	}
	clear(m.slots)
	m.keySize, m.rowSize, m.rows, m.count = keySize, keySize+numbers, m.rows[:0], 0
}

// slot returns where the key is, or would go.
func (m *Memo) slot(key []float64) *int32 {
	var hash uint64
	for _, v := range key {
		hash = bits.RotateLeft64(hash, 23) + math.Float64bits(v)
	}
	hash ^= hash >> 32
probing:
	for i := int(hash * 0x9e3779b97f4a7c15 >> 40); ; i++ {
		slot := &m.slots[i&(len(m.slots)-1)]
		if *slot == 0 {
			return slot
		}
		for j, v := range m.rows[int(*slot-1)*m.rowSize:][:len(key)] {
			if v != key[j] {
				continue probing
			}
		}
		return slot
	}
}

// Find returns the numbers of a key, or nil. They are valid until the next Add.
func (m *Memo) Find(key []float64) []float64 {
	if n := int(*m.slot(key)); n > 0 {
		return m.rows[(n-1)*m.rowSize+m.keySize : n*m.rowSize]
	}
	return nil
}

// Add returns the numbers of a key, which are NaN if it is new.
func (m *Memo) Add(key []float64) []float64 {
	if numbers := m.Find(key); numbers != nil {
		return numbers
	}
	if len(m.rows) > memoSize {
		m.Reset(m.keySize, m.rowSize-m.keySize)
	}
	if 4*m.count > len(m.slots) {
		m.slots = make([]int32, 2*len(m.slots))
		for n := range m.count {
			*m.slot(m.rows[n*m.rowSize:][:m.keySize]) = int32(n + 1)
		}
	}
	m.count++
	*m.slot(key) = int32(m.count)
	m.rows = append(m.rows, key...)
	for range m.rowSize - m.keySize {
		m.rows = append(m.rows, math.NaN())
	}
	return m.rows[len(m.rows)-m.rowSize+m.keySize:]
}
