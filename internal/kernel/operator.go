package kernel

import "errors"

// Check says why the model cannot be applied to these sites, such as a derivative of matern12.
func (m *Model) Check(s *Sites) error {
	if !s.Plain() {
		return errors.New("kernel: only values at points are available")
	}
	return nil
}

func (t *term) operatorBlock(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) float64 {
	panic("kernel: sites that Check refuses")
}

func (t *term) operatorPairs(grad, w, k []float64, a, b *Sites, ws *Workspace) {
	panic("kernel: sites that Check refuses")
}
