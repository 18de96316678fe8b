package flat

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Text        string
	Floats      []float64
	None, Empty []int8
	Nested      [][]string
	Next        *sample
	Tick        time.Duration
	Seed        uint64
	Flag        bool
	Map         map[int]int
	hidden      int
}

func TestAValueComesBackAsItWas(t *testing.T) {
	formula := "matern52(variance=0.8332106203924817, length=2.159705)"
	long := []string{formula, formula, formula[:45], formula[:24] + "990" + formula, "é" + formula, formula + "007"}
	value := &sample{
		Text: "naïve\x00", Floats: []float64{0, 1, -math.Pi, math.Inf(-1), 5e-324}, Empty: []int8{}, Nested: [][]string{nil, {"", "b"}, long},
		Next: &sample{Empty: []int8{-128, 127}, Flag: true}, Tick: math.MinInt64, Seed: math.MaxUint64,
	}
	packed, ok := Pack(value)
	if got := Unpack[sample](packed); !ok || !reflect.DeepEqual(got, value) {
		t.Errorf("got %+v (%v), want %+v", got, ok, value)
	}
	odd := []float64{math.NaN(), math.Copysign(0, -1)}
	packed, _ = Pack(&odd)
	for i, v := range *Unpack[[]float64](packed) {
		if math.Float64bits(v) != math.Float64bits(odd[i]) {
			t.Errorf("%v comes back with other bits", odd[i])
		}
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	for _, value := range []sample{{hidden: 1}, {Map: map[int]int{}}, {Next: &sample{hidden: 1}}} {
		if _, ok := Pack(&value); ok {
			t.Errorf("%+v was packed", value)
		}
	}
}

func TestAStoreKeepsValuesOverManyBlocks(t *testing.T) {
	var s Store
	texts := make([]string, 200)
	packed := make([]string, len(texts))
	for i := range texts {
		texts[i] = strings.Repeat("é", 50*i) + strconv.Itoa(i) // the last ones are kept on their own
		packed[i], _ = PackInto(&s, &texts[i])
	}
	for i, want := range texts {
		if *Unpack[string](packed[i]) != want {
			t.Errorf("value %d has changed", i)
		}
	}
}
