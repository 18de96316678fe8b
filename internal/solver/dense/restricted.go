package dense

import (
	"context"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

func (s *exact) Restricted(ctx context.Context, m *kernel.Model, noise *solver.Noise) (solver.Restricted, error) {
	if isTiny(s.data, noise) {
		t := s.borrowTiny()
		defer t.release()
		if err := t.factorise(m, noise, false); err != nil {
			return solver.Restricted{}, err
		}
		return solver.Restrict(&t.gram, t.logDet, s.data.Rows()), nil
	}
	w := s.takeWorkspace()
	defer s.spare.Store(w)
	w.factored = false
	w.reset(s.data, m, noise)
	if err := w.factorise(ctx, noise); err != nil {
		return solver.Restricted{}, err
	}
	return solver.Restrict(&w.gram, w.logDet, w.size*w.copies), nil
}
