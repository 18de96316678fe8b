package modelfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// sampleEntries differ in their labels, columns and types.
var sampleEntries = []entry{
	{"a", table.Table{
		{Name: "t", Tick: table.Day, Ints: []int64{-5, table.Null}},
		{Name: "y", Floats: []float64{math.Copysign(0, -1), math.NaN()}},
		{Name: "s", Labels: []string{"unused", "b", "é"}, Ints: []int64{2, table.Null}},
	}, []byte("{first}")},
	{"b", table.Table{
		{Name: "s", Labels: []string{}, Ints: []int64{table.Null}},
		{Name: "t", Tick: time.Hour, Ints: []int64{7}},
		{Name: "t", Tick: time.Nanosecond, Ints: []int64{1<<62 + 1}},
		{Name: "y", Ints: []int64{0x1122334455667788}},
	}, []byte{0, 0xff}},
	{"", table.Table{{Name: "y", Floats: []float64{}}}, []byte{}},
}

func containerBytes(tb testing.TB, entries []entry) []byte {
	tb.Helper()
	var b bytes.Buffer
	if err := writeContainer(&b, 1, groupsKind, entries); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

// spelled shows every bit that matters, and tells nil slices from empty ones.
func spelled(entries ...entry) string { return fmt.Sprintf("%#v", entries) }

func readContainer(src io.Reader, limit int64) (*container, error) {
	return read(context.Background(), src, gp.Resources{MaxMemory: limit}, func(_ context.Context, c *container, _ gp.Resources) (*container, error) {
		return c, nil
	})
}

func allEntries(content []byte, limit int64) (entries []entry, err error) {
	c, err := readContainer(bytes.NewReader(content), limit)
	for i := 0; err == nil && i < len(c.index); i++ {
		var e entry
		e, err = c.entry(i)
		entries = append(entries, e)
	}
	return entries, err
}

func TestEntriesComeBackExactly(t *testing.T) {
	got, err := allEntries(containerBytes(t, sampleEntries), 0)
	if err != nil || spelled(got...) != spelled(sampleEntries...) {
		t.Errorf("got %s, %v", spelled(got...), err)
	}
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	whole, want := containerBytes(t, sampleEntries), spelled(sampleEntries...)
	refused := func(err error) bool {
		_, tooLarge := errors.AsType[*notice.LimitError](err)
		return tooLarge || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotModel) || errors.Is(err, ErrNewer)
	}
	for i := range whole {
		content := slices.Clone(whole)
		content[i] ^= 1 << (i / 8 % 8)
		if got, err := allEntries(content, 1<<24); !refused(err) && spelled(got...) != want {
			t.Fatalf("a flip in byte %d gives %s, %v", i, spelled(got...), err)
		}
		if _, err := allEntries(whole[:i], 1<<24); !refused(err) {
			t.Fatalf("a cut at byte %d gives %v", i, err)
		}
	}
}

func TestAnEntryIsReadWithoutTheOthers(t *testing.T) {
	content := containerBytes(t, sampleEntries)
	content[bytes.Index(content, []byte{0x88, 0x77, 0x66})]++
	c, err := readContainer(bytes.NewReader(content), 0)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := c.entry(0); err != nil || spelled(got) != spelled(sampleEntries[0]) {
		t.Errorf("the whole entry gives %s, %v", spelled(got), err)
	}
	if _, err := c.entry(1); !errors.Is(err, ErrDamaged) {
		t.Errorf("the damaged entry gives %v", err)
	}
}

func TestClaimedSizeIsCheckedFirst(t *testing.T) {
	c, err := readContainer(bytes.NewReader(containerBytes(t, sampleEntries)), 1e9)
	if err != nil {
		t.Fatal(err)
	}
	c.index[0].Rows = 1e12
	if _, err := c.entry(0); err == nil || !strings.Contains(err.Error(), "48 TB") || !strings.Contains(err.Error(), "MaxMemory") {
		t.Error(err)
	}
}

func TestNewerFormatIsNamed(t *testing.T) {
	_, err := parseHeader(arrow.MetadataFrom(map[string]string{formatKey: "3"}))
	if !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "format is 3") {
		t.Error(err)
	}
}
