package arrowio

import (
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow allocates by the lengths in a message without checking them, and running out of memory
// cannot be recovered from. The functions here visit those lengths first, and panic for Guard.

var errBadLength = errors.New("a length in it is impossible")

// Places of fields in their tables, from Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema, footerDictionaries, footerRecords          = 1, 2, 3
	messageType, messageHeader, messageBody, messageMetadata = 1, 2, 3, 4
	schemaFields, schemaMetadata                             = 1, 2
	fieldTypeKind, fieldType, fieldChildren, fieldMetadata   = 2, 3, 5, 6
	typeWidth                                                = 0 // of Int in bits, and of FixedSizeBinary in bytes
	dictionaryData                                           = 1
	recordVariadicCounts                                     = 4
)

// Values of messageType.
const schemaMessage, dictionaryMessage, recordMessage = 1, 2, 3

// Values of fieldTypeKind.
const intKind, fixedBinaryKind = 2, 15

// node is a flatbuffer table. budget counts down the vector elements that its buffer has room for.
type node struct {
	flatbuffers.Table
	budget *int64
}

func root(buffer []byte) node {
	budget := int64(len(buffer) / 4)
	return node{flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}, &budget}
}

func slot(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func (n node) at(pointer flatbuffers.UOffsetT) node {
	n.Pos = n.Indirect(pointer)
	return n
}

func (n node) child(place int) node {
	offset := n.Offset(slot(place))
	if offset == 0 {
		panic(errors.New("a part of its description is missing"))
	}
	return n.at(n.Pos + flatbuffers.UOffsetT(offset))
}

func (n node) spend(count int64) {
	if *n.budget -= count; count < 0 || *n.budget < 0 {
		panic(errBadLength)
	}
}

// vector returns the position of each element.
func (n node) vector(place int, elementSize flatbuffers.UOffsetT) []flatbuffers.UOffsetT {
	offset := flatbuffers.UOffsetT(n.Offset(slot(place)))
	if offset == 0 {
		return nil
	}
	n.spend(int64(n.VectorLen(offset)))
	positions := make([]flatbuffers.UOffsetT, n.VectorLen(offset))
	for i := range positions {
		positions[i] = n.Vector(offset) + flatbuffers.UOffsetT(i)*elementSize
	}
	return positions
}

// checkFooter returns the offsets of a file's dictionaries and records.
func checkFooter(buffer []byte) (dictionaries, records []int64, wide []int) {
	footer := root(buffer)
	wide = footer.child(footerSchema).checkSchema()
	offsets := func(place int) (blocks []int64) {
		const blockSize = 24
		for _, block := range footer.vector(place, blockSize) {
			blocks = append(blocks, footer.GetInt64(block))
		}
		return blocks
	}
	return offsets(footerDictionaries), offsets(footerRecords), wide
}

// checkMessage returns the length of the message's body.
func checkMessage(buffer []byte) (body int64, wide []int) {
	message := root(buffer)
	message.vector(messageMetadata, 4)
	switch header := message.child(messageHeader); message.GetByteSlot(slot(messageType), 0) {
	case schemaMessage:
		wide = header.checkSchema()
	case dictionaryMessage:
		header.child(dictionaryData).checkRecord()
	case recordMessage:
		header.checkRecord()
	default:
		panic(errors.New("it has a message of an unknown type"))
	}
	body = message.GetInt64Slot(slot(messageBody), 0)
	if body < 0 {
		panic(errBadLength)
	}
	return body, wide
}

// checkSchema returns the fields that hold 128-bit integers, which Polars writes and Arrow for Go refuses
// a whole file for. It retypes them in the buffer as 16 plain bytes, which are laid out alike.
func (n node) checkSchema() (wide []int) {
	n.vector(schemaMetadata, 4)
	var integers []node
	for i, pointer := range n.vector(schemaFields, 4) {
		if found := n.at(pointer).checkField(0); found != nil {
			wide, integers = append(wide, i), append(integers, found...)
		}
	}
	for _, field := range integers { // only now, since fields may share a type
		field.MutateByteSlot(slot(fieldTypeKind), fixedBinaryKind)
		typ := field.child(fieldType)
		typ.MutateInt32Slot(slot(typeWidth), 16)
	}
	return wide
}

func (n node) checkField(depth int) (wide []node) {
	if depth > maxFieldDepth {
		panic(errors.New("its types are nested too deeply"))
	}
	n.vector(fieldMetadata, 4)
	if n.GetByteSlot(slot(fieldTypeKind), 0) == intKind {
		if typ := n.child(fieldType); typ.GetInt32Slot(slot(typeWidth), 0) == 128 {
			wide = append(wide, n)
		}
	}
	for _, pointer := range n.vector(fieldChildren, 4) {
		wide = append(wide, n.at(pointer).checkField(depth+1)...)
	}
	return wide
}

func (n node) checkRecord() {
	for _, count := range n.vector(recordVariadicCounts, 8) {
		n.spend(n.GetInt64(count))
	}
}
