package compat_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// outcome is all that a program can see of one command.
type outcome struct {
	status int
	stderr string
	// log has the lines of --log-format json.
	log []map[string]any
	// results has "stdout", and each file that was written.
	results map[string]any
}

// desk is a folder in which one version's command runs.
type desk struct {
	*testing.T
	binary, dir string
}

// newDesk links the inputs into a new folder.
func newDesk(t *testing.T, binary string, inputs ...string) desk {
	d := desk{t, binary, t.TempDir()}
	for _, path := range inputs {
		check(t, os.Symlink(path, filepath.Join(d.dir, filepath.Base(path))))
	}
	return d
}

// run takes the arguments as a shell would.
func (d desk) run(args string) outcome {
	d.Helper()
	before := d.files()
	cmd := exec.Command("sh", "-c", `exec "$0" `+args, d.binary)
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		check(d.T, err)
	}
	d.Logf("%5.2f s of CPU: %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), args)
	o := outcome{status: cmd.ProcessState.ExitCode(), stderr: stderr.String(), results: map[string]any{}}
	for line := range strings.Lines(o.stderr) {
		var entry map[string]any
		if json.Unmarshal([]byte(line), &entry) == nil {
			o.log = append(o.log, entry)
		}
	}
	switch text := stdout.String(); {
	case strings.HasPrefix(text, "{"):
		o.results["stdout"] = parseJSON(d.T, text)
	case text != "" && printsTable(args):
		o.results["stdout"] = parseCSV(d.T, text)
	}
	for name, changed := range d.files() {
		if changed != before[name] {
			o.results[name] = d.content(name)
		}
	}
	return o
}

// succeed runs a command that must be done in full.
func (d desk) succeed(args string) outcome {
	d.Helper()
	o := d.run(args)
	if o.status != 0 {
		d.Fatalf("%s %s ended with %d:\n%s", d.binary, args, o.status, o.stderr)
	}
	return o
}

func printsTable(args string) bool {
	return (strings.HasPrefix(args, "predict ") || strings.HasPrefix(args, "sample ")) &&
		!strings.Contains(args, "--out ") && !strings.Contains(args, "--plot ")
}

// forPrograms adds the flags with which a program would run the command.
func forPrograms(args string) string {
	if !printsTable(args) {
		args += " --json"
	}
	return args + " --log-format json"
}

func (d desk) files() map[string]time.Time {
	changed := map[string]time.Time{}
	for _, entry := range must(os.ReadDir(d.dir))(d.T) {
		// A running command may remove its temporary file meanwhile.
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			changed[entry.Name()] = info.ModTime()
		}
	}
	return changed
}

// content reads tables without gpfit's own readers. Of a plot or a model it gives the first bytes, which tell the format.
func (d desk) content(name string) any {
	text := read(d.T, d.dir, name)
	switch filepath.Ext(name) {
	case ".csv":
		return parseCSV(d.T, text)
	case ".parquet":
		return parseParquet(d.T, text)
	}
	return signature(text[:min(4, len(text))])
}

// codes are those of the warnings, sorted.
func (o outcome) codes() []string {
	var codes []string
	for _, entry := range o.log {
		if code, ok := entry["code"].(string); ok && entry["level"] == "warn" {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return codes
}

func parseJSON(t *testing.T, text string) (value any) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

// instant stands for a time that has a zone. The first release moved a query's to UTC, which was a fault,
// so the zone itself is not compared.
func instant(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

func parseCSV(t *testing.T, text string) frame {
	rows := must(csv.NewReader(strings.NewReader(text)).ReadAll())(t)
	var f frame
	for j, name := range rows[0] {
		c := column{name: name}
		for _, row := range rows[1:] {
			var value any
			if number, err := strconv.ParseFloat(row[j], 64); err == nil {
				value = number
			} else if at, err := time.Parse(time.RFC3339Nano, row[j]); err == nil {
				value = instant(at)
			} else if row[j] != "" {
				value = row[j]
			}
			c.values = append(c.values, value)
		}
		f.columns = append(f.columns, c)
	}
	return f
}

func parseParquet(t *testing.T, bytes string) frame {
	table := must(pqarrow.ReadTable(t.Context(), strings.NewReader(bytes), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))(t)
	defer table.Release()
	var f frame
	for j, field := range table.Schema().Fields() {
		c := column{name: field.Name, kind: field.Type.String()}
		times, zoned := field.Type.(*arrow.TimestampType)
		if zoned = zoned && times.TimeZone != ""; zoned {
			c.kind = "instant in " + times.Unit.String()
		}
		for _, chunk := range table.Column(j).Data().Chunks() {
			for i := range chunk.Len() {
				value := chunk.GetOneForMarshal(i)
				if zoned && value != nil {
					value = instant(chunk.(*array.Timestamp).Value(i).ToTime(times.Unit))
				} else if _, isFloat := value.(float64); !isFloat && value != nil {
					value = strings.Clone(chunk.ValueStr(i))
				}
				c.values = append(c.values, value)
			}
		}
		f.columns = append(f.columns, c)
	}
	return f
}
