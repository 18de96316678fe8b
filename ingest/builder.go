package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/internal/data/geo"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// tableBuilder builds a table of the columns in use from batches.
type tableBuilder struct {
	scan     *scan
	builders []*builder
	rows     int
	places   places
}

// builder builds one flat column, or a list's many.
type builder struct {
	*column
	list     bool
	other    bool // the caller did not name it
	failed   bool // it is unused, and could not be read
	room     int
	scan     *scan
	elements []*values // none while a list has shown no value
	decoder  arrowio.Decoder
	crs      geo.CRS // of a geometry
}

func (s *scan) newTableBuilder(columns []*column, room int) *tableBuilder {
	g := &tableBuilder{scan: s}
	for _, c := range columns {
		b := &builder{column: c, room: room, scan: s, other: !s.wanted(c)}
		for p, i := range c.fieldIn {
			b.list = b.list || isList(p.fields[i].typ) || p.fields[i].geometry != nil && !c.labels
		}
		if !b.list {
			kind, _ := kindOf(c.typ)
			kind.Name = c.name
			b.elements = []*values{newValues(kind, room)}
		}
		g.builders = append(g.builders, b)
	}
	return g
}

// next reads up to limit rows into the table, and returns them as they were in the file, or io.EOF.
func (g *tableBuilder) next(ctx context.Context, limit int) (*batch, error) {
	b, err := g.scan.next(ctx, limit)
	if err != nil {
		return nil, err
	}
	for _, r := range b.places {
		r.row += g.rows
		g.places.add(r)
	}
	if err := g.checkMemory(g.rows + b.rows); err != nil {
		return nil, b.part.failure(ctx, err)
	}
	each := parallel.For
	if b.rows*len(g.builders) < inTurnCells {
		each = parallel.InTurn
	}
	err = each(ctx, len(g.builders), func(_, k int) error {
		builder := g.builders[k]
		var err error
		if i, fed := builder.fieldIn[b.part]; fed {
			if err = b.faults[i]; err == nil && b.arrays[i] != nil {
				err = arrowio.Guard(func() error { return builder.add(b, i, g.rows) })
			}
		}
		if err != nil && builder.use == cell.Unused {
			builder.failed = true
			return nil
		}
		if fault, ok := errors.AsType[*table.CellError](err); ok {
			fault.Row += g.rows
			return g.places.locate(fault)
		}
		if err != nil {
			return cellFault(b.part.name, builder.name, coded(err))
		}
		for _, v := range builder.elements {
			v.pad(g.rows + b.rows)
		}
		return nil
	})
	g.rows += b.rows
	return b, err
}

func (g *tableBuilder) checkMemory(rows int) error {
	need := 0.0
	for _, b := range g.builders {
		for _, v := range b.elements {
			if b.use != cell.Unused {
				need += 8*float64(rows) + labelBytes*float64(len(v.Labels))
			}
		}
	}
	return memory.Check(fmt.Sprintf("reading its first %d rows", rows), need, g.scan.MaxMemory)
}

// add takes field i of the rows that follow the given number.
func (b *builder) add(from *batch, i, before int) error {
	a := from.arrays[i]
	switch geometry := from.part.fields[i].geometry; {
	case a.DataType().ID() == arrow.NULL:
		return nil
	case b.list && geometry != nil:
		return b.addPoints(a, geometry, before)
	case b.list != isList(a.DataType()):
		return errors.New("it is a list in some files only")
	case b.list:
		return b.addList(a, before)
	}
	c, err := b.decoder.Decode(a)
	if err != nil {
		return err
	}
	c.Name, c.Censored = b.name, from.censored[i]
	if b.clock != nil && timetext.AreDates(c) && b.typ != nil && b.typ.ID() == arrow.TIMESTAMP { // the other files have times
		b.marks.Clear(c, arrowio.Rounding(a.DataType()))
		return b.elements[0].add(timetext.Moved(c, b.scan.zoneName, b.clock.Instant))
	}
	if err := b.settle(c, b.marks, a.DataType(), before); err != nil {
		return err
	}
	if b.spelled {
		c = arrowio.Spelled(a, c)
	}
	return b.elements[0].add(c)
}

// settle applies the caller's marks and zone to decoded values, in place.
func (b *builder) settle(c table.Column, marks *cell.Missing, typ arrow.DataType, before int) error {
	marks.Clear(c, arrowio.Rounding(typ))
	if b.clock == nil || !zoneless(typ) {
		return nil
	}
	return b.clock.localize(c, before)
}

// table returns the wanted columns in order and then the others, and the names that each list expanded into.
func (g *tableBuilder) table() (t table.Table, expansions map[string][]string, err error) {
	expansions = map[string][]string{}
	for _, w := range g.scan.wants {
		elements, b, err := g.find(w.name)
		if err != nil {
			return nil, nil, message.Errorf("", "%s: %w", g.scan.name, err)
		}
		for _, v := range elements {
			if b.list && b.name == w.name {
				expansions[w.name] = append(expansions[w.name], v.Name)
			}
			c := g.scan.finishLabels(v.Column, b.column)
			if surveyed := b.textual && b.reading.Form == cell.Text; !surveyed && !b.labels {
				if c, err = g.scan.interpret(c, b.column); err != nil {
					return nil, nil, g.places.locate(err)
				}
			}
			if k := b.clock; k != nil {
				g.warnOfRepeats(c.Name, k.Zone, k.repeated)
				k.repeated = lineRun{}
			}
			if b.worded {
				g.warnOfStrayLabel(c)
			}
			if c, err = g.scan.keptAsDates(g.scan.zoned(c, b.column), b.column); err != nil {
				return nil, nil, g.places.locate(err)
			}
			c.CRS = string(b.crs)
			if err := g.scan.checkCRS(c); err != nil {
				return nil, nil, err
			}
			if !t.Has(c.Name) {
				t = append(t, c)
			}
		}
	}
	for _, b := range g.builders {
		if b.other && !t.Has(b.name) {
			t = append(t, g.scan.zoned(b.elements[0].Column, b.column))
		}
	}
	return t.Slice(0, g.rows), expansions, nil
}

// find returns the columns that a wanted name stands for, if the source has it.
func (g *tableBuilder) find(name string) ([]*values, *builder, error) {
	list, index, _ := element(name)
	named := func(name string) int {
		return slices.IndexFunc(g.builders, func(b *builder) bool { return b.name == name })
	}
	if i := named(name); i >= 0 {
		b := g.builders[i]
		if b.elements == nil && b.use != cell.Unused {
			return nil, nil, message.Errorf(message.BadData, "column %q has only empty lists", message.Column(name))
		}
		return b.elements, b, nil
	}
	i := named(list)
	if i < 0 || !g.builders[i].list {
		return nil, nil, nil
	}
	switch b := g.builders[i]; {
	case b.elements == nil:
		v := newValues(table.Column{Name: name}, g.rows)
		v.pad(g.rows)
		return []*values{v}, b, nil
	case index >= len(b.elements):
		return nil, nil, message.Errorf("no-column", "no column %q: the lists in %q have %d values", message.Column(name), list, len(b.elements))
	default:
		return b.elements[index : index+1], b, nil
	}
}
