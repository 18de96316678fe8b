package starts

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// peak is a local maximum of the periodogram.
type peak struct {
	Period float64
	// Variance is that of the sinusoid of this period which fits best.
	Variance float64
	// Contrast is the power over the median power at nearby frequencies.
	Contrast float64
}

// findPeaks returns up to count peaks of the Lomb–Scargle periodogram with periods in the given range.
// It takes in turn the one that stands out most from its surroundings and the most powerful, since
// the first finds a season on a wandering level, and the second a broad resonance.
func findPeaks(t, y []float64, shortest, longest float64, count int) []peak {
	if len(t) < 4 {
		return nil
	}
	first := floats.Min(t)
	span := floats.Max(t) - first
	if !(span > 0) {
		return nil
	}
	// Frequency k is k/(oversampling·span).
	top := int(min(oversampling*span/shortest+1e-6, maxGrid/8))
	power := periodogram(t, y, first, span, top+oversampling*surroundings)
	var peaks []peak
	for k := max(int(oversampling*span/longest+1-1e-6), oversampling); k <= top; k++ {
		left, centre, right := power[k-1], power[k], power[k+1]
		if centre > left && centre >= right {
			offset := (left - right) / (left - 2*centre + right) / 2
			period := min(max(oversampling*span/(float64(k)+offset), shortest), longest)
			peaks = append(peaks, peak{period, centre, centre / background(power, k)})
		}
	}
	return choose(peaks, span, count)
}

func choose(peaks []peak, span float64, count int) []peak {
	byPower := slices.Clone(peaks)
	slices.SortStableFunc(byPower, func(a, b peak) int { return cmp.Compare(b.Variance, a.Variance) })
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.Contrast, a.Contrast) })
	var chosen []peak
	for i := 0; i < 2*len(peaks) && len(chosen) < count; i++ {
		p := [2][]peak{peaks, byPower}[i%2][i/2]
		sidelobe := func(c peak) bool {
			return math.Abs(1/c.Period-1/p.Period)*span < sidelobeWidth && c.Variance >= p.Variance
		}
		if !slices.ContainsFunc(chosen, sidelobe) {
			chosen = append(chosen, p)
		}
	}
	return chosen
}

// background is the median power around frequency k. Its window is symmetric, so that a power law
// does not stand out from itself.
func background(power []float64, k int) float64 {
	var near [2*surroundings + 1]float64
	reach := min(surroundings*oversampling, k-1)
	for j := range near {
		near[j] = power[k+(j-surroundings)*reach/surroundings]
	}
	slices.Sort(near[:])
	return max(near[surroundings], math.SmallestNonzeroFloat64*1e30)
}

// periodogram returns, for frequencies 0 to top, the variance that a sinusoid explains. The sums
// over the rows are Fourier transforms of the rows spread linearly onto a fine grid.
func periodogram(t, y []float64, first, span float64, top int) []float64 {
	size := 1 << bits.Len(uint(8*top))
	values, window := make([]float64, size), make([]float64, size)
	residual := detrended(t, y, first, span)
	for i, v := range residual {
		position := (t[i] - first) / span * float64(size) / oversampling
		cell := int(position)
		share := position - float64(cell)
		values[cell] += v * (1 - share)
		values[cell+1] += v * share
		window[cell] += 1 - share
		window[cell+1] += share
	}
	transform := fourier.NewFFT(size)
	sums, doubled := transform.Coefficients(nil, values), transform.Coefficients(nil, window)
	n, power := float64(len(t)), make([]float64, top+1)
	for k := 1; k <= top; k++ {
		// Turning by half the phase of Σ exp(−2iωt) makes the sine and cosine orthogonal.
		imbalance, phase := cmplx.Polar(doubled[2*k])
		sum := sums[k] * cmplx.Rect(1, -phase/2)
		power[k] = 2 / n * (real(sum)*real(sum)/(n+imbalance) + imag(sum)*imag(sum)/max(n-imbalance, leastSineShare*n))
	}
	return power
}

// detrended removes a parabola, whose leakage would hide every peak.
func detrended(t, y []float64, first, span float64) []float64 {
	residual := slices.Clone(y)
	var basis [][]float64
	for degree := range min(3, len(t)/4) {
		column := make([]float64, len(t))
		for i := range column {
			column[i] = 1
			for range degree {
				column[i] *= 2*(t[i]-first)/span - 1
			}
		}
		for _, earlier := range basis {
			floats.AddScaled(column, -floats.Dot(column, earlier), earlier)
		}
		if norm := math.Sqrt(floats.Dot(column, column)); norm > 1e-6 {
			floats.Scale(1/norm, column)
			floats.AddScaled(residual, -floats.Dot(residual, column), column)
			basis = append(basis, column)
		}
	}
	return residual
}
