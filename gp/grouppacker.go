package gp

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unique"

	"github.com/gpfit/gpfit/internal/base/flat"
	"github.com/gpfit/gpfit/internal/data/schema"
)

// Among manyGroups or more, a model of at most packedCells is kept packed. That takes a tenth of the memory,
// and building it again takes a tenth of the time of its fit.
const manyGroups, packedCells = 2000, 100

// blockModels are allocated at a time, for the reason that flat.Store gives.
const blockModels = 512

// packer chooses the form in which each model of some groups is kept. It is safe for concurrent use.
type packer struct {
	groups int
	// store is nil unless all the groups are packed together. Those of an update would each keep a block alive.
	store *flat.Store
	// anew is that of the groups that are fitted anew, which have one set of options and roles, and latest that of the last other.
	anew, latest atomic.Pointer[commonParts]

	mu    sync.Mutex
	block []packedModel
}

// newPacker takes the number of groups, and whether it will be given them all.
func newPacker(groups int, all bool) *packer {
	if all {
		return &packer{groups: groups, store: new(flat.Store)}
	}
	return &packer{groups: groups}
}

func (k *packer) packs(cells int) bool { return k.groups >= manyGroups && cells <= packedCells }

// leastBytes is what a group of so many cells is known to take before it is fitted.
func (k *packer) leastBytes(cells int) float64 {
	if k.packs(cells) {
		return entryBytes
	}
	return groupBytes
}

// keep gives an entry its model, which may have been fitted anew.
func (k *packer) keep(e *Entry, p *Posterior, anew bool) {
	e.live, e.packed = p, nil
	if !k.packs(p.set.Table.Rows() * len(p.schema.Y)) {
		return
	}
	solution, err := p.storedSolution()
	if err != nil {
		return
	}
	rows, found := p.set, p.fitted.ToSave(p.screening.Source)
	notices := modelWarnings{p.warnings(), found.Warnings}
	rows.Roles, found.Warnings = schema.Roles{}, nil
	// Rows that are random vectors, or are correlated, cannot be packed.
	set, setPacks := flat.PackInto(k.store, &rows)
	if !setPacks {
		return
	}
	state, statePacks := flat.PackInto(k.store, &modelState{found, p.schema.Anchors, solution, p.screening, p.opts.Parameters, p.update, p.updateWarnings})
	if warnings, _ := flat.Pack(&notices); statePacks {
		e.live, e.packed = nil, k.allocate()
		*e.packed = packedModel{common: k.common(p, anew), set: set, state: state, warnings: unique.Make(warnings), rows: rows.Table.Rows()}
	}
}

func (k *packer) allocate() *packedModel {
	if k.store == nil {
		return new(packedModel)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.block) == 0 {
		k.block = make([]packedModel, blockModels)
	}
	m := &k.block[0]
	k.block = k.block[1:]
	return m
}

func (k *packer) common(p *Posterior, anew bool) *commonParts {
	known := &k.latest
	if anew {
		if known = &k.anew; known.Load() != nil {
			return known.Load()
		}
	}
	own := &commonParts{p.opts, p.set.Roles}
	own.opts.Parameters, own.opts.Forewarn = "", nil
	if latest := known.Load(); reflect.DeepEqual(latest, own) {
		return latest
	}
	known.Store(own)
	return own
}
