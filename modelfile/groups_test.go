package modelfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// markedValue stands only in the rows of group (b, 1).
const markedValue = 123.456

func savedGroups(t *testing.T) (*gp.Groups, string) {
	obs := gp.Series([]float64{0, 0, 0, 1, 1, 1}, []float64{1, markedValue, 5, 2, 4, math.Inf(1)})
	obs.Table = append(obs.Table, table.Text("site", []string{"a", "b", "a", "a", "b", "a"}), table.Numbers("n", []int{1, 1, 2, 1, 1, 2}))
	obs.Columns.By = []string{"site", "n"}
	groups, err := gp.FitGroups(t.Context(), obs, gp.Options{Kernel: covariance.MustParse("rbf(variance=1, length=1)"), NoiseVar: []float64{0.1}})
	path := filepath.Join(t.TempDir(), "groups.gpfit")
	if err != nil || modelfile.SaveGroups(path, groups) != nil {
		t.Fatal("cannot fit and save: ", err)
	}
	return groups, path
}

func TestGroupsComeBackWithTheirFailures(t *testing.T) {
	want, path := savedGroups(t)
	got, err := modelfile.LoadGroups(t.Context(), path, gp.Resources{})
	if err != nil {
		t.Fatal(err)
	}
	wantTable := want.Table()
	for j, c := range got.Table() {
		for i := range wantTable.Rows() {
			if c.Cell(i) != wantTable[j].Cell(i) {
				t.Errorf("%s[%d] = %q, want %q", c.Name, i, c.Cell(i), wantTable[j].Cell(i))
			}
		}
	}
	if _, err := got.Model("a", "2"); err == nil || !strings.Contains(err.Error(), "infinite") {
		t.Errorf("the failed group gave %v", err)
	}
}

func TestOneGroupLoadsWithoutReadingTheRest(t *testing.T) {
	_, path := savedGroups(t)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	content[bytes.Index(content, binary.LittleEndian.AppendUint64(nil, math.Float64bits(markedValue)))] ^= 1
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if one, err := modelfile.LoadGroup(t.Context(), path, gp.Resources{}, "a", "1"); err != nil || math.Abs(one.Trend().Mean()[0]-1.5) > 1e-12 {
		t.Errorf("the sound group gave %v", err)
	}
	if _, err := modelfile.LoadGroup(t.Context(), path, gp.Resources{}, "b", "1"); !errors.Is(err, modelfile.ErrDamaged) {
		t.Errorf("the damaged group gave %v", err)
	}
	if _, err := modelfile.LoadGroup(t.Context(), path, gp.Resources{}, "z", "1"); err == nil || !strings.Contains(err.Error(), `"z"`) {
		t.Errorf("an unknown group gave %v", err)
	}
}
