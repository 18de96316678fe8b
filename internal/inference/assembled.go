package inference

import "github.com/gpfit/gpfit/internal/inference/kriging"

// Assembled returns the posterior of parts that were solved elsewhere. Their noise has the solution's jitter in it.
func Assembled(parts kriging.Parts, s Solution) (_ *Posterior, err error) {
	post := &Posterior{solution: s, shape: parts.Noise.Shape()}
	post.System, err = kriging.New(parts)
	return post, err
}
