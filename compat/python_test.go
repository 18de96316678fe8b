package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// python runs a client against today's binary, in a folder beside the release's testdata.
func python(t *testing.T, p pair, client tree, folder string, args ...string) {
	t.Parallel()
	dir := newDesk(t, "", filepath.Join(p.released.source, "testdata")).dir
	check(t, os.MkdirAll(filepath.Join(dir, folder), 0o755))
	must(tool(filepath.Join(dir, folder), []string{
		"GPFIT_BINARY=" + p.today.binary, "PYTHONPATH=" + filepath.Join(client.source, "python", "src"),
		"PYTHONDONTWRITEBYTECODE=1", "MPLBACKEND=Agg", "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON=python",
	}, "python", args...))(t)
}

// A user may update the client and the binary, or the binary alone.
func TestPythonClientsPassTheReleasesTests(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		tests := filepath.Join(p.released.source, "python", "tests", "test_client.py")
		for _, client := range []tree{p.released, p.today} {
			t.Run(client.name, func(t *testing.T) {
				// The release's own settings would put its client on the path.
				python(t, p, client, ".", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", os.DevNull, "--rootdir", filepath.Dir(tests), tests)
			})
		}
	})
}

func TestPythonExamplesRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		given := read(t, "testdata/given.py")
		var all, local string
		for _, page := range manual(t, p.released) {
			for _, block := range codeBlocks(t, page, "python") {
				if all += block; strings.Contains(block, "gpfit.spark") {
					// Spark does nothing until its results are asked for.
					all += "assert bands.toPandas().value_mean.notna().sum() == filled.toPandas().east_mean.notna().sum() == len(days)\n"
				} else {
					local += block
				}
			}
		}
		if local == "" {
			t.Fatal("the manual shows no Python")
		}
		t.Run("manual", func(t *testing.T) { python(t, p, p.today, ".", "-c", given+all, "spark") })
		t.Run("manual, released client", func(t *testing.T) { python(t, p, p.released, ".", "-c", given+local) })
		t.Run("notebooks", func(t *testing.T) { python(t, p, p.today, "notebooks", "-c", notebookCode(t, p.released)) })
	})
}

func notebookCode(t *testing.T, of tree) (code string) {
	for _, path := range must(filepath.Glob(filepath.Join(of.source, "notebooks", "*.ipynb")))(t) {
		var notebook struct {
			Cells []struct {
				Kind   string `json:"cell_type"`
				Source []string
			}
		}
		check(t, json.Unmarshal([]byte(read(t, path)), &notebook))
		for _, cell := range notebook.Cells {
			if cell.Kind == "code" {
				code += strings.Join(cell.Source, "") + "\n"
			}
		}
	}
	if code == "" {
		t.Fatal("the release has no notebook")
	}
	return code
}
