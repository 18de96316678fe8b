package representer

import (
	"reflect"
	"slices"
	"testing"
)

// A model file has the Summary and not the Options, so an option that predictions need must be in both.
func TestEveryOptionIsStoredOrListed(t *testing.T) {
	notStored := []string{
		"LossFunc", "Tolerance", "MaxIterations", "Path", "Seed", "Resources", // only learning needs them
		"NoIntercept", "NoStandardize", // the intercepts, centres and scales have their effect
	}
	for option := range reflect.TypeFor[Options]().Fields() {
		if _, stored := reflect.TypeFor[Summary]().FieldByName(option.Name); stored == slices.Contains(notStored, option.Name) {
			t.Errorf("Options.%s must be either in Summary or listed here", option.Name)
		}
	}
	for field := range reflect.TypeFor[Data]().Fields() {
		if _, stored := reflect.TypeFor[spec]().FieldByName(field.Name); !stored && field.Name != "Table" {
			t.Errorf("Data.%s is not stored", field.Name)
		}
	}
}
