package ingest

import (
	"cmp"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/geo"
	"github.com/gpfit/gpfit/table"
)

// geometryOf describes field i of the part, if it holds shapes.
func (p *part) geometryOf(i int) *geo.Geometry {
	f := p.fields[i]
	if f.typ == nil || !isList(f.typ) && f.typ.ID() != arrow.STRUCT && !arrow.IsBaseBinary(f.typ.ID()) && f.typ.ID() != arrow.BINARY_VIEW {
		return nil
	}
	return cmp.Or(geo.GeometryOf(arrow.Field{Name: f.name, Metadata: f.metadata}, p.metadata), f.geometry)
}

// parquetGeometry describes a column that has one of Parquet's own types for shapes, and is otherwise nil.
func parquetGeometry(typ schema.LogicalType) *geo.Geometry {
	shapes, ok := typ.(interface{ CRS() string })
	if !ok {
		return nil
	}
	return &geo.Geometry{Encoding: geo.WKB, CRS: geo.FromText(shapes.CRS())}
}

// addPoints takes a geometry as a list of two coordinates.
func (b *builder) addPoints(a arrow.Array, g *geo.Geometry, before int) error {
	if err := geo.Agree("it", g.CRS, "an earlier file", b.crs); err != nil {
		return err
	}
	b.crs = cmp.Or(b.crs, g.CRS)
	at, err := b.decodePoints(a, g)
	for k := 0; k < len(at) && err == nil; k++ {
		if k == len(b.elements) {
			b.elements = append(b.elements, newValues(table.Column{Name: elementOf(b.name, k)}, b.room))
		}
		b.elements[k].pad(before)
		err = b.elements[k].add(table.Column{Floats: at[k]})
	}
	return err
}

func (b *builder) decodePoints(a arrow.Array, g *geo.Geometry) (at [2][]float64, err error) {
	at = [2][]float64{make([]float64, a.Len()), make([]float64, a.Len())}
	var point func(row int) (x, y float64, err error)
	switch a := a.(type) {
	case interface{ Value(int) []byte }:
		point = func(row int) (x, y float64, err error) { return geo.ReadPoint(a.Value(row)) }
	case *array.Struct:
		x, errX := new(arrowio.Decoder).Decode(a.Field(0))
		y, errY := new(arrowio.Decoder).Decode(a.Field(1))
		point = func(row int) (_, _ float64, _ error) { return x.Floats[row], y.Floats[row], nil }
		err = cmp.Or(errX, errY)
	case array.ListLike:
		var items table.Column
		items, err = new(arrowio.Decoder).Decode(a.ListValues())
		point = func(row int) (_, _ float64, _ error) {
			first, _ := a.ValueOffsets(row)
			return items.Floats[first], items.Floats[first+1], nil
		}
	}
	if point == nil || g.Encoding != geo.WKB && g.Encoding != "point" {
		return at, message.Errorf("bad-type", "its geometries are stored as %.40q, and an input needs points", g.Encoding)
	}
	for row := 0; row < a.Len() && err == nil; row++ {
		if a.IsNull(row) {
			at[0][row], at[1][row] = math.NaN(), math.NaN()
		} else if at[0][row], at[1][row], err = point(row); err != nil {
			err = cellError(b.name, row, err)
		}
	}
	return at, err
}

// checkCRS refuses coordinates in another system than the model's.
func (s *scan) checkCRS(c table.Column) error {
	i := slices.IndexFunc(s.Like, func(own table.Column) bool { return own.Name == c.Name })
	if i < 0 || c.CRS == "" {
		return nil
	}
	return geo.Agree(message.New("", "%s: column %q", s.name, message.Column(c.Name)), geo.CRS(c.CRS), "the model", geo.CRS(s.Like[i].CRS))
}
