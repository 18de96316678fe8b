package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestChunksCoverEachIndexOnce(t *testing.T) {
	visits := make([]int, 1001)
	err := Chunks(t.Context(), len(visits), 64, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			visits[i]++
		}
		return nil
	})
	if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("error %v, visits from %d to %d", err, slices.Min(visits), slices.Max(visits))
	}
}

func TestForReturnsTheFirstFailure(t *testing.T) {
	err := For(t.Context(), 100, func(_, task int) error {
		if task >= 7 {
			return fmt.Errorf("task %d", task)
		}
		return nil
	})
	if err == nil || err.Error() != "task 7" {
		t.Errorf("got %v", err)
	}
}

func TestForStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := For(ctx, 10, func(_, _ int) error { return errors.New("ran") }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestForRaisesPanicsInTheCaller(t *testing.T) {
	defer func() {
		if p := recover(); p != "mistake" {
			t.Errorf("recovered %v", p)
		}
	}()
	_ = For(t.Context(), 10, func(_, _ int) error { panic("mistake") })
}
