package resident

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/internal/app"
)

// echo copies its input, or with the argument flood writes until it is stopped.
type echo struct {
	Streams
	events chan string
}

func (e echo) Run(_ context.Context, args []string, models *app.Memory) int {
	if args[0] == "flood" {
		pieces := 0
		for ; ; pieces++ {
			if _, err := e.Out.Write(make([]byte, pieceBytes)); err != nil {
				break
			}
		}
		e.events <- fmt.Sprint("wrote ", pieces)
		return 1
	}
	_, _ = io.Copy(e.Out, e.In)
	_, _ = fmt.Fprint(e.Err, args)
	if models.Keep {
		models.Made = new(app.Held)
	}
	return 3
}

func (echo) Fail(error) int { return 1 }
func (e echo) Abort()       { e.events <- "aborted" }

type client struct {
	*testing.T
	to     *io.PipeWriter
	from   io.Reader
	events chan string
	served chan error
}

func connect(t *testing.T) *client {
	in, to := io.Pipe()
	from, out := io.Pipe()
	c := &client{t, to, from, make(chan string, 8), make(chan error, 1)}
	server := New(out, func(s Streams) Program { return echo{s, c.events} })
	go func() { c.served <- server.Serve(t.Context(), in) }()
	t.Cleanup(func() { _, _ = to.Close(), from.Close() })
	return c
}

func (c *client) send(kind byte, number uint64, body string) {
	if _, err := c.to.Write(appendFrame(nil, kind, number, []byte(body))); err != nil {
		c.Fatal(err)
	}
}

func (c *client) call(number, model, keep uint64, more byte, arg, input string) {
	body := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, model), keep)
	body = binary.LittleEndian.AppendUint32(append(body, 0, more), uint32(1+len(arg)))
	c.send(kindCall, number, string(body)+"\x00"+arg+input)
}

// expect returns the body of the next frame, other than kindBegun, which comes by the clock.
func (c *client) expect(kind byte, number uint64) string {
	c.Helper()
	f, err := readFrame(c.from)
	for err == nil && f.kind == kindBegun {
		f, err = readFrame(c.from)
	}
	if err != nil || f.kind != kind || f.number != number {
		c.Fatalf("got %c of call %d (%v), want %c of call %d", f.kind, f.number, err, kind, number)
	}
	return string(f.body)
}

func (c *client) expectEnd(number uint64, output string) {
	c.Helper()
	if rest, end := c.expect(kindRest, number), c.expect(kindEnd, number); rest != output || end != "\x03[echo]" {
		c.Errorf("call %d wrote %q and ended with %q", number, rest, end)
	}
}

func TestInputComesAsItIsAskedFor(t *testing.T) {
	c := connect(t)
	c.call(1, 0, 0, 1, "echo", "a")
	for _, piece := range []string{"b", "c", ""} {
		c.expect(kindWant, 1)
		c.send(kindInput, 1, piece)
	}
	c.expectEnd(1, "abc")
}

func TestOutputWaitsForItsReaderAndHoldsUpNoOtherCall(t *testing.T) {
	c := connect(t)
	c.call(1, 0, 0, 0, "flood", "")
	for range piecesAhead {
		c.expect(kindOutput, 1)
	}
	c.call(2, 0, 0, 0, "echo", "hello")
	c.expectEnd(2, "hello")
	c.send(kindTaken, 1, "")
	c.expect(kindOutput, 1)
	c.send(kindCancel, 1, "")
	if events := <-c.events + <-c.events; !strings.Contains(events, "aborted") || !strings.Contains(events, fmt.Sprint("wrote ", piecesAhead+1)) {
		t.Error(events)
	}
}

func TestAModelIsHeldUntilItIsDropped(t *testing.T) {
	c := connect(t)
	c.call(1, 7, 0, 0, "echo", "")
	c.expect(kindNotHeld, 1)
	c.call(2, 0, 7, 0, "echo", "")
	c.expectEnd(2, "")
	c.call(3, 7, 0, 0, "echo", "")
	c.expectEnd(3, "")
	c.send(kindDrop, 7, "")
	c.call(4, 7, 0, 0, "echo", "")
	c.expect(kindNotHeld, 4)
}

func TestTheEndOfInputAbortsEveryCall(t *testing.T) {
	c := connect(t)
	c.call(1, 0, 0, 1, "echo", "")
	c.expect(kindWant, 1)
	_ = c.to.Close()
	if err, event := <-c.served, <-c.events; err != nil || event != "aborted" {
		t.Error(err, event)
	}
}

func TestOtherInputIsRefused(t *testing.T) {
	for _, input := range [][]byte{[]byte("date,co2\n1958-03-29,316.1\n"), appendFrame(nil, '?', 1, nil), appendFrame(nil, kindCall, 1, []byte("short"))} {
		if err := New(io.Discard, nil).Serve(t.Context(), bytes.NewReader(input)); !errors.Is(err, errNotAClient) {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestPastItsBudgetTheStoreKeepsTheModelsUsedLast(t *testing.T) {
	for budget, want := range map[int64]string{0: "[1 9]", 1 << 50: "[1 2 3 4 5 6 7 8 9]"} {
		s := newStore(budget)
		for number := range uint64(9) {
			s.keep(number+1, new(app.Held))
		}
		s.use(1)
		giveBack(true) // so that there has been a collection
		s.trim()
		if got := fmt.Sprint(slices.Sorted(maps.Keys(s.models))); got != want {
			t.Errorf("with a budget of %d it has %s", budget, got)
		}
	}
}
