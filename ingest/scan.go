package ingest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/cell"
)

// scan reads the parts of a source as one table: first their columns, then a survey of any text,
// then batches of rows. One file is open at a time.
type scan struct {
	request
	name      string
	parts     []*part
	columns   []*column
	named     map[string][]*column
	allocator *arrowio.Allocator
	sampled   bool // the survey did not see every line
	warnings  []gp.Warning
	// knownExpressions counts those that the caller's roles came with.
	knownExpressions int

	at     int // the part being read
	reader reader
}

func newScan(ctx context.Context, src Source, r request) (*scan, error) {
	if err := cmp.Or(r.Validate(), r.settleZone()); err != nil {
		return nil, err
	}
	parts, ignored, err := src.parts()
	if err != nil {
		return nil, coded(err)
	}
	s := &scan{request: r, knownExpressions: len(r.roles.Expressions), name: printable(src.name), parts: parts, named: map[string][]*column{}, allocator: arrowio.NewAllocator(r.MaxMemory)}
	if len(ignored) > 0 {
		s.warn("ignored-files", "%s: left out %d files whose extensions are not those of tables, such as %s", s.name, len(ignored), printable(ignored[0]))
	}
	s.guessSources()
	for k, p := range parts {
		_, err := p.open(ctx, s)
		if p.suspend(); err == nil && k == 0 {
			err = s.resolve(p)
		}
		if err == nil {
			err = s.bind(p)
		}
		if err = p.failure(ctx, err); err != nil {
			s.close()
			return nil, err
		}
	}
	if err := s.checkOptions(); err != nil {
		s.close()
		return nil, message.Errorf("", "%s: %w", s.name, err)
	}
	for _, c := range s.columns {
		if c.use != cell.Unused || !s.query { // what only passes through a query stays as it is
			c.marks = s.marksOf(c.name)
		}
	}
	return s, nil
}

func (s *scan) warn(code, format string, args ...any) {
	n := message.New(code, format, args...)
	if w := (gp.Warning{Code: code, Text: n.String(), Notice: n}); !slices.Contains(s.warnings, w) {
		s.warnings = append(s.warnings, w)
	}
}

// claimed returns the rows, and the bytes in use, that the parts say they hold.
func (s *scan) claimed() (rows, bytes float64) {
	for _, p := range s.parts {
		rows += float64(p.rows)
		for _, f := range p.fields {
			if f.column != nil && f.column.use != cell.Unused {
				bytes += 8 * float64(max(p.rows, f.values))
			}
		}
	}
	return rows, bytes
}

// checkClaims refuses a table that would not fit, before any of it is read.
func (s *scan) checkClaims() error {
	rows, bytes := s.claimed()
	about := ""
	if slices.ContainsFunc(s.parts, func(p *part) bool { return p.csv != nil }) {
		about = "about "
	}
	if err := memory.Check(fmt.Sprintf("reading its %s%.0f rows", about, rows), bytes, s.MaxMemory); err != nil {
		return message.Errorf("", "%s: %w", s.name, err)
	}
	return nil
}

// next returns from one to limit rows, or io.EOF.
func (s *scan) next(ctx context.Context, limit int) (*batch, error) {
	for ; s.at < len(s.parts); s.at, s.reader = s.at+1, nil {
		p := s.parts[s.at]
		b, err := s.readPart(ctx, p, limit)
		if err = p.failure(ctx, err); err != io.EOF {
			return b, err
		}
		p.suspend()
	}
	return nil, io.EOF
}

func (s *scan) readPart(ctx context.Context, p *part, limit int) (b *batch, err error) {
	if s.reader == nil {
		if s.reader, err = p.open(ctx, s); err != nil {
			return nil, err
		}
	}
	defer p.interruptible(ctx)()
	if b, err = s.reader.read(ctx, limit); err != nil {
		return nil, err
	}
	for i, f := range p.fields {
		if f.partition != nil && f.column != nil && err == nil {
			err = b.parse(i, slices.Repeat([]string{*f.partition}, b.rows))
		}
	}
	return b, err
}

func (s *scan) close() {
	for _, p := range s.parts {
		p.close()
	}
}
