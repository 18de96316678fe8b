package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// OnClock returns the set with a clock for each expression from the given one on that needs one: the zone,
// if that is not empty, or else that of the first zoned time which it reads. Queries then get the same
// hours and days, whatever their own zones.
func (s Set) OnClock(from int, zone string, t table.Table) Set {
	s = slices.Clone(s)
	for k := from; k < len(s); k++ {
		if _, n := s.find(s[k].Name); !n.usesCalendar() {
			continue
		}
		s[k].Zone = zone
		for _, name := range s.Sources(s[k].Name) {
			c, _ := t.Column(name) // one that is not there has no zone
			s[k].Zone = cmp.Or(s[k].Zone, c.Zone)
		}
	}
	return s
}

// ReadsClockOf reports whether an expression takes hours or days from the column, on no clock but UTC.
func (s Set) ReadsClockOf(column string) bool {
	return slices.ContainsFunc(s, func(e table.Expression) bool {
		_, n := s.find(e.Name)
		return n != nil && n.usesCalendar() && cmp.Or(e.Zone, "UTC") == "UTC" && slices.Contains(s.Sources(e.Name), column)
	})
}

// Clocks returns, without rows, the table's times that calendar functions read, each in the zone of their clock.
func (s Set) Clocks(t table.Table) (clocks table.Table) {
	for _, e := range s {
		_, n := s.find(e.Name)
		for _, name := range s.Roots(e.Name) {
			if c, err := t.Column(name); err == nil && n.usesCalendar() && c.Tick > 0 && !timetext.AreDates(c) {
				clocks = append(clocks, table.Column{Name: name, Tick: c.Tick, Zone: e.Zone})
			}
		}
	}
	return clocks
}

func (n *node) usesCalendar() bool {
	return operations[n.op].calendar || slices.ContainsFunc(n.args, (*node).usesCalendar)
}

// Derive returns the table with each of the named columns that it lacks but has the sources of, and with
// those between. A row that gives no value is missing; Faults says why. A source of the wrong kind is a
// *table.CellError.
func (s Set) Derive(t table.Table, names ...string) (_ table.Table, err error) {
	for _, name := range names {
		e, n := s.find(name)
		if n == nil || t.Has(name) || !s.Available(name, t.Has) {
			continue
		}
		if n.op == interaction {
			if t, err = s.Derive(t, s.Factors(name)...); err != nil {
				return nil, err
			}
			continue
		}
		var c table.Column
		if t, c, err = s.evaluate(e, n, t, nil); err != nil {
			return nil, err
		}
		c.Name = name
		t = append(slices.Clip(t), c)
	}
	return t, nil
}

// evaluate also returns the table with the made columns that the expression reads.
func (s Set) evaluate(e table.Expression, n *node, t table.Table, fault func(int, func() error)) (_ table.Table, c table.Column, err error) {
	n.columns(nil, func(source, _ *node) {
		if err == nil {
			t, err = s.Derive(t, source.column)
		}
	})
	zone, zoneErr := timetext.Location(e.Zone)
	if err = cmp.Or(err, zoneErr); err == nil {
		c, err = (&evaluation{e, t, zone, fault}).value(n)
	}
	return t, c, err
}

// Faults reports each row in which a made column is missing because its sources, though they are there,
// give no value. It names the first of those sources.
func (s Set) Faults(t table.Table, name string, report func(column string, row int, reason func() error)) {
	result, err := t.Column(name)
	if _, n := s.find(name); n == nil || err != nil || !slices.ContainsFunc(result.Floats, math.IsNaN) && !slices.Contains(result.Ints, table.Null) {
		return
	}
	for _, made := range append(s.Sources(name), name) {
		if e, n := s.find(made); n != nil {
			column := append(s.Sources(made), made)[0]
			// An error means that the table brought the result, and lacks usable sources.
			_, _, _ = s.evaluate(e, n, t, func(row int, reason func() error) {
				if result.Missing(row) {
					report(column, row, reason)
				}
			})
		}
	}
}

// Column returns what an entry names in a table, or makes from it on the zone's clock.
func (s Set) Column(t table.Table, entry, zone string) (table.Column, error) {
	all, err := s.Resolve(SourceOf(t), []*string{&entry}, nil)
	if err == nil {
		t, err = all.OnClock(len(s), zone, t).Derive(t, entry)
	}
	if err != nil {
		return table.Column{}, err
	}
	return t.Column(entry)
}
