package resident

import "time"

const (
	// maxBodyBytes is past any frame of the client's, and refuses other input before allocating for it.
	maxBodyBytes = 16 << 20
	// A call's output goes in pieces of pieceBytes at most, and of leastPieceBytes at least, so that a small result
	// takes one write. With piecesAhead of them untaken it waits, which bounds the client's memory.
	pieceBytes, leastPieceBytes, piecesAhead = 1 << 20, 32 << 10, 4
	// begunAfter spares a quick call a second waking of its client.
	begunAfter = 20 * time.Millisecond
	// idleAfter is a pause that no loop makes. Then unused memory goes back to the system, if there is idleBytes of
	// it or a model was dropped.
	idleAfter, idleBytes = time.Second, 32 << 20
	// modelShare is the part of the memory limit past which models are let go, down to the leastModels used last.
	modelShare, leastModels = 4, 2
)
