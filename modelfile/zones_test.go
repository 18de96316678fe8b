package modelfile

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestAZoneIsSavedInFormat2(t *testing.T) {
	for zone, version := range map[string]int{"": 1, "UTC": 2, "+09:00": 2, "Europe/Berlin": 2} {
		obs := gp.Series(nil, []float64{1, 3, 2})
		obs.Table[0] = table.Column{Name: "x", Ints: []int64{0, 3600, 7200}, Tick: time.Second, Zone: zone}
		p, err := gp.Fit(t.Context(), obs, gp.Options{Parameters: gp.Best})
		var file bytes.Buffer
		if err == nil {
			err = Write(&file, p)
		}
		var c container
		if err == nil {
			err = c.readIndex(io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, int64(file.Len())))
		}
		if err == nil {
			p, err = Read(t.Context(), &file, gp.Resources{})
		}
		if err != nil {
			t.Fatal(err)
		}
		bands, err := p.Predict(t.Context(), table.Table{{Name: "x", Ints: []int64{60}, Tick: time.Second}}, gp.BandOptions{})
		if err != nil {
			t.Fatal(err)
		}
		warned := slices.ContainsFunc(bands.Warnings, func(w gp.Warning) bool { return w.Code == "mixed-zones" })
		if got := p.Observations().Table[0].Zone; got != zone || c.version != version || warned != (zone != "") {
			t.Errorf("%q came back as %q from format %d, with the warnings %v", zone, got, c.version, bands.Warnings)
		}
	}
}

func TestFormat1DoesNotClaimThatTimesHadNoZone(t *testing.T) {
	obs := gp.Series(nil, []float64{1, 3, 2})
	obs.Table[0] = table.Column{Name: "x", Ints: []int64{0, 3600, 7200}, Tick: time.Second}
	zoned := table.Table{{Name: "x", Ints: []int64{60}, Tick: time.Second, Zone: "UTC"}}
	for parameters, warns := range map[gp.Parameters]bool{gp.Best: false, gp.Averaged: true} { // only the latter needs format 2
		p, err := gp.Fit(t.Context(), obs, gp.Options{Parameters: parameters})
		var file bytes.Buffer
		if err == nil {
			err = Write(&file, p)
		}
		if err == nil {
			p, err = Read(t.Context(), &file, gp.Resources{})
		}
		var bands *gp.Bands
		if err == nil {
			bands, err = p.Predict(t.Context(), zoned, gp.BandOptions{})
		}
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(bands.Warnings, func(w gp.Warning) bool { return w.Code == "mixed-zones" }) != warns {
			t.Errorf("%s: %v", parameters, bands.Warnings)
		}
	}
}
