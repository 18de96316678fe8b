package model

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// DiscountWarnings says if, after an update, most of the newest rows are discounted, and far more than the
// earlier rows would lead one to expect. source is as for RowWarnings.
func (f *Fitted) DiscountWarnings(source func(row int) message.Row) []notice.Notice {
	weights, all := f.Weights(), 0
	for _, w := range weights {
		if w < DiscountedWeight {
			all++
		}
	}
	var first, count, discounted int
	strongest := discountSurprise
	for i := len(weights) - 1; i >= 0 && discounted < all; i-- {
		if weights[i] >= DiscountedWeight {
			continue
		}
		discounted++
		k, n := float64(discounted), float64(len(weights)-i)
		usual := max(leastOutlierShare, float64(all-discounted+1)/float64(i+2))
		if 2*k < n || k <= usual*n {
			continue
		}
		// The log of the binomial likelihood ratio, of their own share against the usual one.
		if surprise := k*math.Log(k/n/usual) + (n-k)*math.Log(max(n-k, 1)/n/(1-usual)); surprise > strongest {
			strongest, first, count = surprise, i, discounted
		}
	}
	if count == 0 {
		return nil
	}
	return []notice.Notice{message.New("poor-fit", "%d of the last %d rows, from row %d on, were taken for outliers, so the fit does not follow them; "+
		"if %s has really changed, use {UpdateOptions.Relearn}, or fit again with {Options.Steps}", count, len(weights)-first, source(first), message.Columns(f.spec.Outputs))}
}
