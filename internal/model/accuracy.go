package model

import "github.com/gpfit/gpfit/internal/solver"

// AccuracyToSave is that of the Solution in a file. It is measured only when a model is saved or summarised.
func (f *Fitted) AccuracyToSave() solver.Accuracy { return f.post.AccuracyToSave() }
