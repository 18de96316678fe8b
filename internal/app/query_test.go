package app

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/table"
)

// numberedChunks has chunks of 1 to count times fewRows. It reports each read as it starts, and then ends with last.
func numberedChunks(count int, reads chan<- int, last func(context.Context) error) *query {
	read := 0
	return &query{next: func(ctx context.Context, _ int) (chunk, error) {
		read++
		if reads <- read; read > count {
			return chunk{}, last(ctx)
		}
		return chunk{table: table.Table{table.Numbers("x", make([]float64, read*fewRows))}}, nil
	}}
}

func TestTheNextChunkIsReadDuringTheWork(t *testing.T) {
	reads := make(chan int, 4)
	var seen []int
	err := numberedChunks(3, reads, func(context.Context) error { return io.EOF }).each(t.Context(), 1, func(c chunk) error {
		for <-reads <= c.table.Rows()/fewRows { // this would wait for ever if reading waited for the visit
		}
		seen = append(seen, c.table.Rows()/fewRows)
		return nil
	})
	if err != nil || !slices.Equal(seen, []int{1, 2, 3}) {
		t.Errorf("visited %v, with %v", seen, err)
	}
}

func TestAFailureStopsAReadThatIsWaiting(t *testing.T) {
	failure := errors.New("no answer")
	q := numberedChunks(1, make(chan int, 2), func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	})
	if err := q.each(t.Context(), 1, func(chunk) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v, want the visit's own error", err)
	}
}
