package notice

import "fmt"

// LimitError is a refusal of work that would not fit in memory.
type LimitError struct {
	// What is the work, as in "the dense solver on 120000 rows".
	What        string
	Need, Limit Bytes
}

func (e *LimitError) Error() string { return e.Notice().String() }

// Notice has the code memory-limit.
func (e *LimitError) Notice() Notice {
	return Notice{"memory-limit", fmt.Sprintf("%s needs %s of memory, and the limit is %s ({MaxMemory})", escape(e.What), e.Need, e.Limit)}
}

// Bytes is an amount of memory.
type Bytes float64

// String gives three digits, in decimal units.
func (b Bytes) String() string {
	unit := ""
	for _, prefix := range "kMGTPE" {
		if b >= 999.5 {
			b, unit = b/1000, string(prefix)
		}
	}
	return fmt.Sprintf("%.3g %sB", float64(b), unit)
}
