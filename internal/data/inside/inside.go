// Package inside lets the command's own packages reach the parts of a fitted model, which package gp does not export.
// That package sets the functions as it starts. Each takes a *gp.Posterior, and any that it returns is one.
package inside

import (
	"context"

	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
)

var (
	// Parts returns how a model reads tables, and its numbers.
	Parts func(posterior any) (*schema.Schema, *model.Fitted)
	// With returns the model that reads tables alike, and answers from other numbers.
	With func(posterior any, f *model.Fitted) any
	// Refit conditions a model's rows on other parameters, with a solver of this name.
	Refit func(ctx context.Context, posterior any, found *model.Learned, solver string) (any, error)
)
