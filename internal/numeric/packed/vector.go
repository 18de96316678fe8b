package packed

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// A solve with one vector reads L once, and one core cannot draw all of the memory's bandwidth.
// So threads take consecutive parts of the vector, and each uses the earlier parts as they are finished.

// longestSpin is past any wait for a thread that is running. It changes who does a part, and never a result.
const longestSpin = 200 * time.Microsecond

// pipeline is one thread's view of the parts. They start and finish in order, so waiting cannot deadlock.
type pipeline struct {
	finished *atomic.Int64
	// stalled says that it has waited for a thread that the system was not running.
	stalled bool
}

// await returns the number of finished parts, once there are this many. The wait is microseconds, unless the
// processors are shared. A nil pipeline is one goroutine's, which never waits.
func (p *pipeline) await(parts int) int {
	if p == nil {
		return math.MaxInt
	}
	for since := (time.Time{}); ; {
		switch finished := int(p.finished.Load()); {
		case finished >= parts:
			return finished
		case since.IsZero():
			since = time.Now()
		case time.Since(since) < longestSpin:
			runtime.Gosched()
		default:
			p.stalled = true
			time.Sleep(longestSpin)
		}
	}
}

// inPipeline runs part(x, p, t) for t in [0, parts). A thread that has stalled leaves the rest to the others.
func (l *Lower) inPipeline(x []float64, parts int, part func(*Lower, []float64, *pipeline, int)) {
	if l.n <= 2*smallSize {
		for t := range parts {
			part(l, x, nil, t)
		}
		return
	}
	var started, finished, left atomic.Int64
	workers := parallel.Workers(parts)
	// No part may be skipped, since later ones wait for it; hence no context, and no error.
	_ = parallel.For(context.Background(), workers, func(_, _ int) error {
		p := &pipeline{finished: &finished}
		for !p.stalled || left.Add(1) >= int64(workers) {
			t := int(started.Add(1)) - 1
			if t >= parts {
				break
			}
			func() {
				defer finished.Add(1)
				part(l, x, p, t)
			}()
		}
		return nil
	})
}

func (l *Lower) forwardVector(x []float64) {
	l.inPipeline(x, arith.CeilDiv(l.n, forwardRows), (*Lower).forwardPart)
}

func (l *Lower) forwardPart(x []float64, p *pipeline, part int) {
	var y [forwardRows]float64
	first := part * forwardRows
	rows := l.strips[first/strip : stripsFor(first+copy(y[:], x[first:]))]
	for used := 0; used < part; {
		ready := min(part, used+64, p.await(used+1))
		simd.StripsSubVec(y[:], rows, used*forwardRows, x[used*forwardRows:ready*forwardRows])
		used = ready
	}
	for s, row := range rows {
		j, ys := first+s*strip, (*[strip]float64)(y[s*strip:])
		t, recip := (*[tile]float64)(row[j*strip:]), (*[strip]float64)(l.recip[j:])
		for m := range strip {
			ys[m] *= recip[m]
			for i := m + 1; i < strip; i++ {
				ys[i] -= t[m*strip+i] * ys[m]
			}
		}
		simd.StripsSubVec(y[(s+1)*strip:], rows[s+1:], j, ys[:])
	}
	copy(x[first:], y[:])
}

func (l *Lower) backwardVector(x []float64) {
	l.inPipeline(x, arith.CeilDiv(l.n, backwardRows), (*Lower).backwardPart)
}

// backwardPart counts parts from the end of x.
func (l *Lower) backwardPart(x []float64, p *pipeline, part int) {
	var y [backwardRows]float64
	load := func(part int) (first int, rows [][]float64) {
		first = (arith.CeilDiv(l.n, backwardRows) - 1 - part) * backwardRows
		count := copy(y[:], x[first:])
		clear(y[count:])
		return first, l.strips[first/strip : stripsFor(first+count)]
	}
	scratch := borrow(backwardRows * strip)
	defer scratch.release()
	first, rows := load(part)
	sums := scratch.values[:len(rows)*tile]
	clear(sums)
	for later := range part {
		p.await(later + 1)
		_, laterRows := load(later)
		simd.StripsAddScaled(sums, laterRows, first, y[:])
	}
	load(part)
	for s := len(rows) - 1; s >= 0; s-- {
		j, ys := first+s*strip, (*[strip]float64)(y[s*strip:])
		t, recip := (*[tile]float64)(rows[s][j*strip:]), (*[strip]float64)(l.recip[j:])
		for m := strip - 1; m >= 0; m-- {
			c := (*[strip]float64)(sums[s*tile+m*strip:])
			rest := ys[m] - (((c[0] + c[1]) + (c[2] + c[3])) + ((c[4] + c[5]) + (c[6] + c[7])))
			for i := strip - 1; i > m; i-- {
				rest -= t[m*strip+i] * ys[i]
			}
			ys[m] = rest * recip[m]
		}
		simd.StripsAddScaled(sums[:s*tile], rows[s:s+1], first, ys[:])
	}
	copy(x[first:], y[:])
}
