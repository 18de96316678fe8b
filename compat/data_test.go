package compat_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// smallTables have " / " between their lines.
var smallTables = map[string]string{
	"folder/rows.csv":  "x,y / 1,1 / 2,3 / 3,2",
	"folder/notes.md":  "no table",
	"three.csv":        "x,y / 1,1 / 2,3 / 3,2",
	"decimals.csv":     "x,y / 1.1,1 / 1.1,1.2 / 1.10,5 / 1.10,5.2",
	"decimals_new.csv": "x,y / 1.100,3 / 1.2,4",
	"decimals_at.csv":  "x / 1.1 / 1.10 / 1.100 / 11e-1 / 1.2 / 2",
	"ids.csv":          "x,y / 10000000000000000001,1 / 10000000000000000001,1.2 / 10000000000000000002,5 / 10000000000000000002,5.2",
	"ids_new.csv":      "x,y / 10000000000000000003,3",
	"ids_at.csv":       "x / 10000000000000000001 / 10000000000000000002 / 10000000000000000003 / 1e19 / 7",
	"keys.csv":         "k,x,y / 1,1,1 / 1,2,3 / 1,3,2 / 1.0,1,7 / 1.0,2,5 / 1.0,3,6 / 2,1,0 / 2,2,1 / 2,3,4",
	"keys_new.csv":     "k,x,y / 1.0,4,8 / 2,4,3",
	"keys_at.csv":      "k,x / 1,1.5 / 1.0,1.5 / 2,1.5",
	"mixed.csv":        "k,x,y / a,1,0 / a,2,1 / b,1,2 / b,2,2.2 / c,1,1 / c,2,1.4 / 1,1,1 / 1,2,3 / 1.0,1,7 / 1.0,2,5 / 01,1,4 / 01,2,4.5",
	"mixed_new.csv":    "k,x,y / 1.0,3,8 / a,3,3",
	"mixed_at.csv":     "k,x / 1,1.5 / 1.0,1.5 / a,1.5 / 01,1.5",
	"k_whole.csv":      "k,x / 1,1.5 / 1,2.5",
	"k_point.csv":      "k,x / 1.0,1.5 / 1.0,2.5",
	"k_other.csv":      "k,x / 1.00,1.5 / 2.0,1.5",
	"k_zero.csv":       "k,x / 01,1.5 / 02,1.5",
	"sites.csv":        "x,site,y / 1,1,0 / 2,2,5 / 3,3,1 / 4,1,0.1 / 5,2,5.2 / 6,3,0.9",
	"sites_new.csv":    "x,site,y / 7,1.0,0.2 / 8,4,3",
	"sites_at.csv":     "x,site / 2.5,1 / 2.5,2 / 2.5,3 / 7,4",
	"sites_point.csv":  "x,site / 2.5,1.0 / 2.5,2.00 / 2.5,3e0 / 2.5,2.5",
	"sites_zero.csv":   "x,site / 2.5,01 / 2.5,02",
	"sites_text.csv":   "x,site / 2.5,1 / 2.5,north",
	"means_new.csv":    "from,to,flow / 31,33,11.2 / 33,33.5,10.4",
	"slopes_new.csv":   "x,height,along / 10.5,-0.9, / 11,0.1,x",
	"slopes_at.csv":    "x,along / 1.3, / 1.3,x / 7.1,x / 12,",
	"spans.csv":        "a0,a1,b,c,d,e,g / 0,1,0.5,0.5,0.5,0.5,p / 0.05,0.95,0.1,0.2,0.3,0.4,q / 0.4,0.6,0.5,0.9,0.1,0.5,r / 0.3,0.31,0.8,0.5,0.5,0.5,p",
	"boxes.csv":        "a0,a1,b0,b1 / 0.3,0.7,0.3,0.7 / 0.1,0.15,0.8,0.9",
	"whole.csv":        "i,y / 1,0.1 / 2,3 / 2,2.6 / 5,-2 / 7,0.05 / 9,1.5",
}

// survey has rows with every kind of column. Unless they are queries, they leave a gap around a = b = ½.
func survey(rows int, seed uint64, queries bool) string {
	random := rand.New(rand.NewPCG(seed, uint64(rows)))
	var text strings.Builder
	text.WriteString("a,b,c,d,e,t0,t1,lon,lat,time,g,along,u,v,w,level,wild,su,sv,vu,cuv,vv,corr\n")
	for rows > 0 {
		a, b, c, d, e := random.Float64(), random.Float64(), random.Float64(), random.Float64(), random.Float64()
		if !queries && math.Hypot(a-0.5, b-0.5) < 0.2 {
			continue
		}
		if queries && rows%2 == 0 {
			a, b = 0.35+0.3*a, 0.35+0.3*b
		}
		rows--
		group, su, sv, corr := random.IntN(3), 0.05+0.1*random.Float64(), 0.05+0.1*random.Float64(), random.Float64()-0.5
		u := math.Sin(6*a) + 0.5*math.Cos(5*b)*math.Sin(9*a) + 0.3*c*d + 0.2*float64(group) + 1.5*su*random.NormFloat64()
		v := 0.6*u + math.Cos(4*a) + sv*random.NormFloat64()
		w, wild, along := fmt.Sprintf("%.5f", math.Sin(6*a)+(0.05+0.4*a)*random.NormFloat64()), u, ""
		if rows%11 == 3 {
			w = ""
		}
		if rows%23 == 5 {
			wild += 6
		}
		if rows%9 == 4 {
			along = "a"
		}
		instant := time.Date(2020, 1, 1, 0, 0, 0, 0, time.FixedZone("", 9*3600)).Add(time.Duration(a * 1000 * 24 * float64(time.Hour)))
		fmt.Fprintf(&text, "%.7f,%.7f,%.4f,%.4f,%.4f,%.7f,%.7f,%.4f,%.4f,%s,%c,%s,%.5f,%.5f,%s,%.5f,%.5f,%.3f,%.3f,%.6f,%.6f,%.6f,%.2f\n",
			a, b, c, d, e, a, a+0.02*float64(1+group), math.Remainder(150+60*a, 360), 20+60*b, instant.Format(time.RFC3339), 'p'+group, along,
			u, v, w, math.Exp(u), wild, su, sv, su*su, corr*su*sv, sv*sv, corr)
	}
	return text.String()
}

// lattice is a map with a square gap. Its ties in distance show a change in how neighbours are chosen among equals.
func lattice(side int) string {
	random := rand.New(rand.NewPCG(1, uint64(side)))
	var text strings.Builder
	text.WriteString("a,b,u\n")
	for i := range side * side {
		if a, b := float64(i/side)/float64(side), float64(i%side)/float64(side); max(math.Abs(a-0.5), math.Abs(b-0.5)) > 0.1 {
			fmt.Fprintf(&text, "%g,%g,%.3f\n", a, b, math.Sin(6*a)*math.Cos(5*b)+0.1*random.NormFloat64())
		}
	}
	return text.String()
}

// categorical is sites.csv as pandas writes it once site is a category.
func categorical(t *testing.T) string {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64},
		{Name: "site", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Int64}},
		{Name: "y", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"x":1,"site":1,"y":0}, {"x":2,"site":2,"y":5}, {"x":3,"site":3,"y":1},
		{"x":4,"site":1,"y":0.1}, {"x":5,"site":2,"y":5.2}, {"x":6,"site":3,"y":0.9}]`))
	check(t, err)
	var stream strings.Builder
	w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	check(t, w.Write(rows))
	check(t, w.Close())
	return stream.String()
}

func lines(table string) string { return strings.ReplaceAll(table, " / ", "\n") + "\n" }

var writeTables sync.Once

// inputs are the paths of the tables above, and of the release's testdata.
func inputs(t *testing.T, p pair) []string {
	dir := filepath.Join(scratch, "tables")
	writeTables.Do(func() {
		for name, text := range smallTables {
			write(t, filepath.Join(dir, name), lines(text))
		}
		const endMark = 8
		stream := categorical(t)
		for name, text := range map[string]string{
			"small.csv": survey(120, 1, false), "large.csv": survey(2500, 2, false), "new.csv": survey(12, 3, false),
			"at.csv": survey(16, 4, true), "many_at.csv": survey(3000, 5, true),
			"lattice.csv": lattice(64), "huge.csv": lattice(512), "sites.arrows": stream, "open.arrows": stream[:len(stream)-endMark],
		} {
			write(t, filepath.Join(dir, name), text)
		}
	})
	paths := []string{filepath.Join(p.released.source, "testdata")}
	for _, entry := range must(os.ReadDir(dir))(t) {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
