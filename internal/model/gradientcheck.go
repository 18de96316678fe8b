package model

import (
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// gradientWarnings checks the gradients of a user's own kernels, where learning ended and where it began. A wrong one
// may drive learning to where the kernel is flat, and nothing shows.
func (f *Fitted) gradientWarnings() (warnings []notice.Notice) {
	if f.Learned.Evaluations == 0 || !f.post.Model.HasRegistered() {
		return nil
	}
	for _, text := range []string{f.Learned.Start, f.spec.Kernel} {
		m, err := bind(text, f.setting())
		if err != nil {
			continue // a search has no kernel to begin with
		}
		for _, w := range m.WrongSlopes(f.data.Sites) {
			warnings = message.WithNew(warnings, message.New("wrong-gradient", "the Gradient of the registered kernel %s does not match its Block: "+
				"along %q it gives a slope of %.4g where differences give %.4g, so the parameters are not the best; mend it, and fit again",
				w.Kernel, w.Parameter, w.Given, w.Found))
		}
	}
	return warnings
}
