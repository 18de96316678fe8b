package ingest

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/table"
)

// apacheRefusals has the cause that each refused column's message must give.
var apacheRefusals = map[string]string{
	"datapage_v2_empty_datapage.snappy.parquet value": "could not decompress",
}

// digests are those of testdata/digests.py.
func digests(c table.Column) (reals, exact string) {
	var realBytes, exactBytes []byte
	for i := range c.Len() {
		v, whole := math.Float64frombits(0x7ff8<<48), int64(table.Null)
		switch {
		case c.Missing(i):
		case c.Tick > 0:
			whole = c.Time(i).UnixMicro()
			v = float64(whole)
		case c.Ints != nil:
			v, whole = float64(c.Ints[i]), c.Ints[i]
		default:
			v = c.Floats[i]
		}
		realBytes = binary.LittleEndian.AppendUint64(realBytes, math.Float64bits(v))
		exactBytes = binary.LittleEndian.AppendUint64(exactBytes, uint64(whole))
	}
	return fmt.Sprint(crc32.ChecksumIEEE(realBytes)), fmt.Sprint(crc32.ChecksumIEEE(exactBytes))
}

func TestUnknownLogicalTypeIsRefusedByName(t *testing.T) {
	path := testenv.Shared(t, "files", "parquet-testing", "unknown-logical-type.parquet")
	_, err := ReadFile(path, xy)
	wantError(t, err, "unknown-logical-type.parquet", "logical type")
}

func TestPageChecksumsAreVerified(t *testing.T) {
	content := must(os.ReadFile(testenv.Shared(t, "files", "parquet-testing", "datapage_v1-uncompressed-checksum.parquet")))
	content[15000] ^= 1 // a value in the second page of a
	src := fileOf(t, "flipped.parquet", string(content))
	_, err := ReadTable(t.Context(), src, []string{"a"}, nil, Options{})
	wantError(t, err, "flipped.parquet", `column "a"`, "checksum")
	if _, err := ReadTable(t.Context(), src, []string{"b"}, nil, Options{}); err != nil {
		t.Errorf("the other column is whole, yet: %v", err)
	}
}

func TestApacheFilesReadAsPyarrowReadsThem(t *testing.T) {
	folder := testenv.Shared(t, "files", "parquet-testing")
	expected, err := os.ReadFile("testdata/digests.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(expected)) {
		want := strings.Split(strings.TrimSpace(line), "\t")
		file, name := want[0], want[1]
		data, err := ReadTable(t.Context(), Path(filepath.Join(folder, file)), []string{name}, nil, Options{})
		if cause, refused := apacheRefusals[file+" "+name]; refused {
			wantError(t, err, file, name, cause)
			continue
		}
		if err != nil {
			t.Error(err)
			continue
		}
		if file == "int96_from_spark.parquet" { // whose far years overflow in pyarrow; these are its publisher's values
			if !slices.Equal(data.Table[0].Ints, []int64{1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, table.Null, 9089380393200000000}) {
				t.Errorf("%s: got %v", file, data.Table[0].Ints)
			}
			continue
		}
		if reals, exact := digests(data.Table[0]); reals != want[2] || want[3] != "-" && exact != want[3] {
			t.Errorf("%s, column %s differs from pyarrow's", file, name)
		}
	}
}
