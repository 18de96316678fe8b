package gp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/table"
)

const (
	// groupBytes is what a group takes besides its rows and its solver: its kernel, schema and parameters,
	// and their copies while it is summarised and saved.
	groupBytes = 20e3
	// entryBytes takes its place for a packed or failed group: the key, and its place in the index and in a query.
	entryBytes = 2e3
	// answerBytes is about what a cell of a query takes while its group's bands are made and gathered.
	answerBytes = 256
	// largeGroup is the number of rows from which a group's own solver keeps all cores busy.
	largeGroup = 5000
)

// forEachPart runs small parts side by side, and large ones in turn.
func forEachPart(ctx context.Context, parts []schema.Part, do func(k int) error) error {
	small := arrays.Where(len(parts), func(k int) bool { return len(parts[k].Rows) < largeGroup })
	if err := parallel.For(ctx, len(small), func(_, task int) error { return do(small[task]) }); err != nil {
		return err
	}
	for k, p := range parts {
		if len(p.Rows) >= largeGroup {
			if err := do(k); err != nil {
				return err
			}
		}
	}
	return nil
}

// groupBudget keeps the work on many groups within one limit of memory, and counts those that are done.
// Each solver is chosen as if its group were alone, so a tight limit makes groups wait or be refused, and
// never changes their results.
type groupBudget struct {
	Resources
	// work names it all, and stage is for Progress.
	work, stage string
	total       int
	// held is in use from the start.
	held float64
	pool *memory.Pool
	// sizes has the cells that each part brings, sorted, and squares their running sum of squares. Both may be nil.
	sizes, squares []float64

	mu   sync.Mutex
	done int
}

// newGroupBudget refuses at once if what is held already does not fit.
func newGroupBudget(r Resources, stage string, total int, held float64) (*groupBudget, error) {
	b := &groupBudget{Resources: r, work: fmt.Sprintf("%s %d group(s)", stage, total), stage: stage + " groups", total: total, held: held, pool: memory.NewPool(r.MaxMemory, held)}
	if err := memory.Check(b.work, held, r.MaxMemory); err != nil {
		return nil, message.Errorf("", "%w; take fewer groups or rows at a time", err)
	}
	return b, nil
}

// expect notes the cells of each part, by which the first solver to be chosen foretells the need of all.
func (b *groupBudget) expect(cells []float64) {
	b.sizes = slices.DeleteFunc(slices.Sorted(slices.Values(cells)), func(n float64) bool { return n == 0 })
	sum := 0.0
	for _, n := range b.sizes {
		sum += n * n
		b.squares = append(b.squares, sum)
	}
}

// foretell refuses if a group of this many cells keeps a factor, and those of the groups that are no
// larger would not fit beside the work on the last of them.
func (b *groupBudget) foretell(cells, bytes, factor float64) error {
	count, _ := slices.BinarySearch(b.sizes, cells+1)
	if factor == 0 || cells == 0 || count == 0 {
		return nil
	}
	need := b.held + (factor*b.squares[count-1]+max(bytes-factor, 0)*b.squares[0])/(cells*cells)
	return memory.Check(b.work, need, b.MaxMemory)
}

// run does one group's work, which returns the bytes that stay. cells is zero unless they were expected.
func (b *groupBudget) run(ctx context.Context, cells float64, work func(context.Context) (kept float64, err error)) (err error) {
	claim, kept := b.pool.Claim(), 0.0
	var refusal error
	var once sync.Once
	defer func() {
		// A refusal concerns all the groups, whatever the work made of it.
		if limit := cmp.Or(refusal, claim.End(b.work, kept)); limit != nil {
			err = message.Errorf("", "%w; take fewer groups at a time, or fit large ones with less memory: %s", limit, auto.LessMemory)
		}
	}()
	kept, err = work(memory.WithGate(ctx, func(bytes, factor float64) error {
		err := b.foretell(cells, bytes, factor)
		if err == nil {
			err = claim.Raise(b.work, bytes)
		}
		if err != nil {
			once.Do(func() { refusal = err })
		}
		return err
	}))
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done++; b.Progress != nil && refusal == nil {
		b.Progress(b.stage, float64(b.done)/float64(b.total))
	}
	return err
}

// bytes is the memory that the groups keep, with one copy of their rows, as Rows makes.
func (g *Groups) bytes() float64 {
	bytes := 0.0
	for _, member := range g.members {
		if bytes += member.bytes(); member.fitted() {
			bytes += 8 * float64(member.Rows()*len(g.first.set.Table))
		}
	}
	return bytes
}

// roomToUnpack refuses work that holds every group's model, or its saved form, at once.
func (g *Groups) roomToUnpack(stage string) error {
	held := g.held
	for _, member := range g.members {
		held += member.unpackingBytes()
	}
	_, err := newGroupBudget(Resources{MaxMemory: g.opts.MaxMemory}, stage, len(g.members), held)
	return err
}

func (e Entry) unpackingBytes() float64 {
	if e.packed == nil {
		return 0
	}
	return groupBytes
}

func tableBytes(t table.Table) float64 { return 8 * float64(t.Rows()*len(t)) }

// observedCells counts each part's outputs that have a value. An output that is yet to be made counts as none.
func observedCells(t table.Table, outputs []string, parts []schema.Part) []float64 {
	cells := make([]float64, len(parts))
	for _, c := range t {
		for k := 0; k < len(parts) && slices.Contains(outputs, c.Name); k++ {
			for _, i := range parts[k].Rows {
				if !c.Missing(i) {
					cells[k]++
				}
			}
		}
	}
	return cells
}
