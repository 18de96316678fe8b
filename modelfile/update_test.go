package modelfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpfit/gpfit/gp"
)

func TestUpdatesAtOnceKeepEveryRow(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "m")
	if err := Save(path, must(gp.Fit(ctx, gp.Series([]float64{1, 2, 3}, []float64{1, 3, 2}), gp.Options{}))); err != nil {
		t.Fatal(err)
	}
	var all errgroup.Group
	for i := range 8 {
		all.Go(func() error {
			return Update(ctx, path, gp.Resources{}, func(p *gp.Posterior) (*gp.Posterior, error) {
				return p.Update(ctx, gp.Series([]float64{float64(4 + i)}, []float64{2}), gp.UpdateOptions{})
			})
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	if rows := must(Load(ctx, path, gp.Resources{})).Summary().Rows; rows != 11 {
		t.Errorf("%d rows, want 11", rows)
	}
}

func releasedGroups(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "m")
	if err := os.WriteFile(path, released("groups"), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOthersWaitForAnUpdate(t *testing.T) {
	path := releasedGroups(t)
	single, saved := smallFit(t), make(chan error, 1)
	err := Update(t.Context(), path, gp.Resources{}, func(g *gp.Groups) (*gp.Groups, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := Update[*gp.Groups](ctx, path, gp.Resources{Progress: func(string, float64) { cancel() }}, nil)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a second update gave %v", err)
		}
		go func() { saved <- Save(path, single) }()
		time.Sleep(100 * time.Millisecond) // in which a Save that did not wait would end
		return g, nil
	})
	if err = errors.Join(err, <-saved); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(t.Context(), path, gp.Resources{}); err != nil {
		t.Errorf("the save did not come last: %v", err)
	}
}

func TestAFailedUpdateLeavesTheModel(t *testing.T) {
	path := releasedGroups(t)
	refusal := errors.New("no")
	if err := Update(t.Context(), path, gp.Resources{}, func(*gp.Groups) (*gp.Groups, error) { return nil, refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	must(LoadGroups(t.Context(), path, gp.Resources{}))
	if left := must(filepath.Glob(filepath.Join(filepath.Dir(path), ".*"))); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
