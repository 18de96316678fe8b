package plot_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
)

func TestSensitivityListsInputsByTheirTotals(t *testing.T) {
	figure, err := plot.Sensitivity(&gp.Sensitivity{Level: 0.9, Indices: []gp.SobolIndices{
		{Output: "y", Input: "weak", First: 0.1, FirstUpper: 0.2, Total: 0.2, TotalUpper: 0.3},
		{Output: "y", Input: "<strong>", First: 0.8, FirstUpper: 0.9, Total: 0.9, TotalUpper: 1},
		{Output: "flat", Input: "weak", First: math.NaN(), Total: math.NaN()},
		{Output: "flat", Input: "<strong>", First: math.NaN(), Total: math.NaN()},
	}})
	var svg strings.Builder
	if err != nil || figure.Write(&svg, plot.SVG) != nil {
		t.Fatal(err)
	}
	text := svg.String()
	strong, weak := strings.Index(text, "&lt;strong&gt;"), strings.Index(text, "weak")
	if strong < 0 || weak < strong || !strings.Contains(text, "90% limits") || strings.Contains(text, "NaN") {
		t.Errorf("got %s", text)
	}
	if _, err := plot.Sensitivity(&gp.Sensitivity{}); err == nil {
		t.Error("nothing was drawn without an error")
	}
}
