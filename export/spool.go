package export

import (
	"bufio"
	"bytes"
	"io"
	"os"
)

// spool holds bytes until they are read back: the first in memory, and the rest in a temporary file.
type spool struct {
	head bytes.Buffer
	rest *os.File
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.rest == nil && s.head.Len()+len(p) <= spoolBytes {
		return s.head.Write(p)
	}
	if s.rest == nil {
		if s.rest, err = os.CreateTemp("", "gpfit-*.tmp"); err != nil {
			return 0, err
		}
		_ = os.Remove(s.rest.Name()) // so that not even a kill leaves it, where an open file can be removed
	}
	return s.rest.Write(p)
}

func (s *spool) reader() (io.Reader, error) {
	if s.rest == nil {
		return &s.head, nil
	}
	_, err := s.rest.Seek(0, io.SeekStart)
	return io.MultiReader(&s.head, bufio.NewReader(s.rest)), err
}

func (s *spool) drop() {
	if s.rest != nil {
		_, _ = s.rest.Close(), os.Remove(s.rest.Name()) // nothing in it is needed, and it may be gone
	}
	*s = spool{}
}
