package tiled

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/table"
)

// released reads a sample folder as Spark would. The Python tests check the manifest and the checksums.
func released(t *testing.T, folder string) fitted {
	t.Helper()
	part := func(name string) []byte {
		return must(os.ReadFile(must(filepath.Glob(filepath.Join(folder, "gpfit-0", name, "part-*")))[0]))
	}
	var manifest struct {
		Tiles  []string
		Common []byte
	}
	must(0, json.NewDecoder(bytes.NewReader(part("manifest"))).Decode(&manifest))
	f := fitted{memoryCluster: &memoryCluster{ctx: t.Context()}, model: must(Open(t.Context(), manifest.Common, gp.Resources{}))}
	for tile := range manifest.Tiles {
		file := bytes.NewReader(part(fmt.Sprint("tiles/tile=", tile)))
		row := must(pqarrow.ReadTable(t.Context(), file, nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
		f.stored = append(f.stored, row.Column(row.Schema().FieldIndices("content")[0]).Data().Chunk(0).(*array.Binary).Value(0))
	}
	return f
}

func TestReleasedFoldersGiveTheirAnswers(t *testing.T) {
	answers := must(filepath.Glob("../../../testdata/tiles*/*.csv"))
	if len(answers) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range answers {
		t.Run(filepath.Base(path), func(t *testing.T) {
			f, header := released(t, strings.TrimSuffix(path, ".csv")), strings.Fields(string(must(os.ReadFile(path))))[0]
			names := strings.Split(strings.ReplaceAll(header, `"`, ""), ",")
			then := must(ingest.ReadFile(path, gp.Columns{X: names})).Table
			first := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, "_mean") })
			now := f.predict(named(then, names[:first]...), gp.BandOptions{})
			for _, want := range named(then, names[first:]...) {
				if got := must(now.Column(want.Name)).Floats; !floats.EqualApprox(got, must(want.Reals()), 1e-9) {
					t.Errorf("%s is %v, and was %v", want.Name, got, want.Floats)
				}
			}
		})
	}
}

// The Gram matrix counts from the starts of its day, which a later release may find otherwise.
func TestTheTrendCountsFromTheStoredStarts(t *testing.T) {
	x := drawn(100, func(i int) float64 { return float64(i) })
	f := fitTiles(t, gp.Series(x, surface(1, 1.5, 5, x)), gp.Options{}, 0, 1)
	far := func() float64 {
		return f.predict(table.Table{table.Numbers("x", []float64{1e6})}, gp.BandOptions{})[0].Floats[0]
	}
	before, common := far(), f.model.stored
	common.Starts = []float64{common.Starts[0] + 3}
	f.model = must(Open(t.Context(), must(store(common, f.model.head.content)), gp.Resources{}))
	if moved := far() - before; math.Abs(moved-3) > 1e-6 {
		t.Errorf("the constant moved by %g", moved)
	}
}
