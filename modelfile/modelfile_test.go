package modelfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/table"
)

func smallFit(tb testing.TB) *gp.Posterior {
	tb.Helper()
	days, y, sites := make([]int64, 20), make([]float64, 20), make([]string, 20)
	for i := range y {
		days[i], y[i], sites[i] = 18000+int64(i), math.Sin(float64(i)/3)+0.1*math.Cos(float64(i*i)), "ab"[i%2:][:1]
	}
	p, err := gp.Fit(tb.Context(), gp.Observations{
		Table:   table.Table{{Name: "t", Tick: table.Day, Ints: days}, table.Numbers("y", y), table.Text("site", sites)},
		Columns: gp.Columns{X: []string{"t"}, Y: []string{"y"}, Covariates: []string{"site"}},
	}, gp.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func TestLoadedModelPredictsTheSame(t *testing.T) {
	saved, path := smallFit(t), filepath.Join(t.TempDir(), "m.gpfit")
	if err := Save(path, saved); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(t.Context(), path, gp.Resources{})
	if err != nil {
		t.Fatal(err)
	}
	at := table.Table{{Name: "t", Tick: time.Second, Ints: []int64{18003*86400 + 5, 18030 * 86400}}, table.Text("site", []string{"b", "a"})}
	predict := func(p *gp.Posterior) string {
		bands, err := p.Predict(t.Context(), at, gp.BandOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(bands.Table())
	}
	if got, want := predict(loaded), predict(saved); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	for _, name := range []string{"pandas.csv", "pandas.parquet", "pandas.feather"} {
		_, err := Load(t.Context(), "../testdata/writers/"+name, gp.Resources{})
		if !errors.Is(err, ErrNotModel) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	path := filepath.Join(t.TempDir(), "other.gpfit")
	if err := os.WriteFile(path, containerBytes(t, sampleEntries), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(t.Context(), path, gp.Resources{}); err == nil || !strings.Contains(err.Error(), `kind "groups"`) {
		t.Error(err)
	}
}

// FuzzMetadata gives its texts right checksums, so that they reach the code that parses them.
func FuzzMetadata(f *testing.F) {
	var whole bytes.Buffer
	if err := Write(&whole, smallFit(f)); err != nil {
		f.Fatal(err)
	}
	c, err := readContainer(&whole, 0)
	if err != nil {
		f.Fatal(err)
	}
	record, err := c.reader.Record(0)
	if err != nil {
		f.Fatal(err)
	}
	rows, spec, err := decodeEntry(record, c.index[0])
	if err != nil {
		f.Fatal(err)
	}
	f.Add(jsonText(c.index), jsonText(placeColumns(new([]arrow.Field), rows)), string(spec))
	f.Fuzz(func(t *testing.T, indexText, notes, spec string) {
		h, err := parseHeader(*headerMetadata(1, processKind, indexText))
		index := h.index
		if err != nil || len(index) == 0 {
			return
		}
		index[0].Checksum = entryChecksum(spec, notes, rows)
		metadata := arrow.NewMetadata([]string{specKey, columnsKey}, []string{spec, notes})
		got, _, err := decodeEntry(array.NewRecordBatchWithMetadata(record.Schema(), record.Columns(), record.NumRows(), metadata), index[0])
		var stored format.Process
		if err != nil || format.Decode(1, []byte(spec), &stored) != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if p, err := rebuildProcess(ctx, got, &stored, gp.Resources{MaxMemory: 1 << 26}); err == nil {
			if bands, err := p.Predict(ctx, p.Observations().Table, gp.BandOptions{}); err == nil && bands.Table().Rows() != p.Observations().Table.Rows() {
				t.Error("the restored model does not predict its own rows")
			}
		}
	})
}
