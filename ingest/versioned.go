package ingest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
)

// A versioned table's folder keeps files that its log has replaced or deleted.
var versionedTables = []struct {
	name, export string
	marks        []string // patterns of names, of which one in the folder tells the format
}{
	{"a Delta Lake", `deltalake.DeltaTable(path).to_pandas().to_parquet("table.parquet")`, []string{"_delta_log"}},
	{"an Iceberg", `catalog.load_table(name).scan().to_pandas().to_parquet("table.parquet")`,
		[]string{"metadata/*.metadata.json*", "metadata/version-hint.text", "metadata/snap-*.avro"}},
	{"a Hudi", `spark.read.format("hudi").load(path).write.parquet("table")`, []string{".hoodie"}},
}

// refuseVersioned looks for such a table around each file: up to the root, and beyond that while the
// folders are those of a table's data.
func refuseVersioned(root string, files []string) error {
	root, _ = filepath.Abs(root) // fails only with no working folder, in which no file is found either
	seen := map[string]bool{}
	for _, file := range files {
		for folder, _ := filepath.Abs(filepath.Dir(file)); !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder] = true
			for _, format := range versionedTables {
				if slices.ContainsFunc(format.marks, func(mark string) bool { found, _ := fs.Glob(os.DirFS(folder), mark); return len(found) > 0 }) {
					return message.Errorf("versioned-table", "%s is %s table, whose plain files also hold rows that were changed or deleted: "+
						"export it to Parquet first, as Python does with %s", printable(folder), format.name, format.export)
				}
			}
			if name := filepath.Base(folder); len(folder) <= len(root) && name != "data" && !strings.Contains(name, "=") {
				break
			}
		}
	}
	return nil
}
