package app

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// Update adds rows to a saved model. Saving.Model may replace that file.
type Update struct {
	Model   ModelFile
	Data    string
	Reading ingest.Options
	Options gp.UpdateOptions
	Saving  Saving
}

func (u Update) do(ctx context.Context, r *Run) (Summary, error) {
	src := r.source("{Update.Data}", u.Data)
	r.protect(u.Model, "{Saving.Model}")
	r.createSaved(u.Saving)
	r.lockIfReplaced(ctx, u.Model)
	u.Model.relearned = u.Options.Relearn
	p, err := r.loadProcess(ctx, u.Model)
	if err != nil {
		return nil, err
	}
	old := p.Observations()
	r.requireGroups(old.Columns)
	u.Reading.KeepIsOptional, u.Options.Resources = true, r.resources()
	data, err := r.read(ctx, src, old.Columns, u.Reading, old.Table)
	if err != nil {
		return nil, err
	}
	if made := data.Columns.Expressions[len(old.Columns.Expressions):]; len(made) > 0 {
		return nil, message.Errorf("no-column", "no column %q, which in the model is a column and not an expression", message.Column(made[0].Name))
	}
	updated, err := p.update(ctx, withKept(data.Observations, old), u.Options)
	if err != nil {
		return nil, data.Locate(err)
	}
	return r.save(ctx, updated, data)
}

// withKept gives new rows each column that the model only stores. It is blank where they lack it
// or have it in another type, since that is no reason to refuse them.
func withKept(rows, old gp.Observations) gp.Observations {
	t := withoutKept(rows.Table, old.Columns)
	for _, stored := range old.Table.Slice(0, min(old.Table.Rows(), 1)) {
		if t.Has(stored.Name) || !slices.Contains(old.Columns.Keep, stored.Name) {
			continue
		}
		c, err := rows.Table.Column(stored.Name)
		if err == nil {
			_, _, err = table.Unify(stored, c)
		}
		if err != nil {
			c = table.Text(stored.Name, make([]string, rows.Table.Rows()))
		}
		t = append(t, c)
	}
	return gp.Observations{Table: t, Columns: old.Columns}
}
