package app

import "testing"

func TestPlusMinus(t *testing.T) {
	for want, v := range map[string][2]number{
		"11.73 ± 0.42":          {11.7312, 0.4219},
		"-1235 ± 120":           {-1234.6, 120.2},
		"3.21e-05 ± 1.2e-06":    {3.2112e-5, 1.23e-6},
		"0 ± 18":                {-0.2, 18},
		"0.33333":               {1.0 / 3, 0},
		"0.369300 ± 0.000012":   {0.3693, 1.2e-5},
		"1.23457e+12 ± 1.1e+08": {1.234567e12, 1.1e8},
	} {
		if got := plusMinus(v[0], v[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
