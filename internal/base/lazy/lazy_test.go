package lazy

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

func TestConcurrentCallersShareOneComputation(t *testing.T) {
	var v Value[int32]
	var calls atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if got, err := v.Get(func() (int32, error) { return calls.Add(1), nil }); got != 1 || err != nil {
				t.Errorf("got %d, %v", got, err)
			}
		})
	}
	wg.Wait()
}

func TestAFailureIsForgottenAndAZeroIsKept(t *testing.T) {
	var v Value[int]
	fail := func() (int, error) { return 7, context.Canceled }
	if _, err := v.Get(fail); !errors.Is(err, context.Canceled) {
		t.Fatalf("the failure gives %v", err)
	}
	for _, compute := range []func() (int, error){func() (int, error) { return 0, nil }, fail} {
		if got, err := v.Get(compute); got != 0 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	}
}
