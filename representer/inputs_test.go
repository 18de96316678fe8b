package representer_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// With an indicator per label and no intercept, ridge gives each label's y/(1 + λ).
func TestLabelsGoInNumericalOrder(t *testing.T) {
	rows := table.Table{table.Text("size", []string{"10", "big", "2", "any", "9"}), table.Numbers("y", []float64{2, 4, 6, 8, 10})}
	m := learn(t, representer.Data{Table: rows, X: []string{"size"}, Y: []string{"y"}},
		representer.Options{Features: representer.Polynomial(1), Lambda: 1, NoIntercept: true, NoStandardize: true})
	allNear(t, "weight", weightValues(m), []float64{3, 5, 1, 4, 2}, 1e-6)
	columns, stored, err := representer.Snapshot(m)
	loaded := must(representer.Restore(must(columns, err), stored))
	allNear(t, "f", column(predict(t, loaded, rows), "y_mean"), []float64{1, 2, 3, 4, 5}, 1e-6)

	_, err = m.Predict(t.Context(), table.Table{table.Text("size", []string{"", "2", "3"})}, representer.PredictOptions{})
	if cell, ok := errors.AsType[*table.CellError](err); !ok || cell.Row != 2 || cell.Column != "size" {
		t.Errorf("an unseen label gives %v", err)
	}
}

// Rows that are 1 apart are unrelated under this kernel, so each gets y/(1 + λ) only if it is told from the next.
func TestHugeIntegersStayExact(t *testing.T) {
	ids := table.Column{Name: "id", Ints: []int64{1<<60 + 1, 1<<60 + 2, 1<<60 + 3}}
	m := learn(t, representer.Data{Table: table.Table{ids, table.Numbers("y", []float64{2, 4, 6})}, X: []string{"id"}, Y: []string{"y"}},
		representer.Options{Kernel: covariance.MustParse("rbf(length=0.1)"), Lambda: 1, NoIntercept: true})
	allNear(t, "f", column(predict(t, m, table.Table{ids}), "y_mean"), []float64{1, 2, 3}, 1e-9)
}

func TestWrongUsageNamesTheOptions(t *testing.T) {
	err := representer.Options{Loss: representer.Hinge, Penalty: representer.L1}.Validate()
	want := []notice.Option{{Field: "Options.Loss", Value: "logistic"}, {Field: "Options.Penalty", Value: "l2"}}
	if n := notice.Of(err); n.Code != "bad-option" || !slices.Equal(n.Options(), want) {
		t.Errorf("got %+v", n)
	}
}
