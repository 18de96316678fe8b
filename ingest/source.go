package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
)

// Source is where a table comes from.
type Source struct {
	name    string
	isPath  bool
	stream  io.Reader
	records []arrow.RecordBatch
}

// Path is a file, a folder or a glob, in which ** stands for any depth of folders. A file's format
// is told by its content. Many files are one table, with a column for each key=value folder below the
// one that is named. Files and folders whose names start with a dot or an underscore are left out.
func Path(path string) Source { return Source{name: path, isPath: true} }

// Stream is a table from r, which is read once, and name is for messages. An Arrow IPC stream is
// decoded as it arrives. Any other format is first read into memory.
func Stream(name string, r io.Reader) Source { return Source{name: name, stream: r} }

// Records is a table in memory. The records may differ as the files of a folder may. They are not
// released, and none stays retained once it is read, or its Query is closed.
func Records(records ...arrow.RecordBatch) Source { return Source{name: "records", records: records} }

// Includes reports whether writing to path would overwrite one of the source's files.
func (s Source) Includes(path string) bool {
	if file, ok := s.stream.(*os.File); ok {
		in, errIn := file.Stat()
		out, errOut := os.Stat(path)
		return errIn == nil && errOut == nil && in.Mode().IsRegular() && os.SameFile(in, out)
	}
	if !s.isPath {
		return false
	}
	found, _ := findFiles(s.name) // a source that cannot be listed fails when it is read
	return slices.ContainsFunc(found.files, func(file string) bool { return atomicfile.Same(file, path) })
}

// parts lists the pieces of the table, and the files of a folder that are not tables.
func (s Source) parts() (parts []*part, ignored []string, err error) {
	switch {
	case s.stream != nil:
		return []*part{{name: s.name, stream: s.stream}}, nil, nil
	case !s.isPath && len(s.records) == 0:
		return nil, nil, message.Errorf(message.BadData, "there are no records to read")
	case !s.isPath:
		return recordParts(s.records), nil, nil
	}
	found, err := findFiles(s.name)
	if err == nil && found.root != "" {
		err = refuseVersioned(found.root, found.files)
	}
	for _, file := range found.files {
		p := &part{name: printable(file), path: file}
		if below, err := filepath.Rel(found.root, file); err == nil && found.root != "" {
			p.partitions = partitionsOf(below)
		}
		parts = append(parts, p)
	}
	return parts, found.ignored, err
}

// recordParts makes a part of each run of records with one schema.
func recordParts(records []arrow.RecordBatch) (parts []*part) {
	for i, record := range records {
		if i == 0 || !record.Schema().Equal(records[i-1].Schema()) {
			parts = append(parts, &part{name: fmt.Sprintf("records[%d:]", i)})
		}
		last := parts[len(parts)-1]
		last.records = append(last.records, record)
	}
	parts[0].name = "records"
	return parts
}

// listing is what a path stands for.
type listing struct {
	files, ignored []string
	root           string // the folder that was named, or that a glob starts in; none for one file
}

func findFiles(path string) (found listing, err error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.IsDir():
		return listing{files: []string{path}}, nil
	case err == nil:
		found.root = path
		err = found.addFolder(path, "")
	case strings.ContainsAny(path, "*?["):
		found.root = filepath.Dir(path[:strings.IndexAny(path, "*?[")])
		err = found.addGlob(path)
	default:
		return found, message.Errorf("no-file", "cannot read %s: %w", printable(path), errors.Unwrap(err))
	}
	if err == nil && len(found.files) == 0 {
		err = message.Errorf("no-file", "%s: found no Parquet, Arrow or CSV file%s: %w", printable(path), found.advice(), fs.ErrNotExist)
	}
	return found, err
}

func (l *listing) advice() string {
	if len(l.ignored) == 0 {
		return ""
	}
	return fmt.Sprintf(" (a glob such as %s takes other files)", printable(filepath.Join(filepath.Dir(l.ignored[0]), "*"+filepath.Ext(l.ignored[0]))))
}

func (l *listing) addGlob(glob string) error {
	start, pattern, deep := strings.Cut(filepath.ToSlash(glob), "**")
	if pattern = strings.TrimPrefix(pattern, "/"); strings.Contains(pattern, "/") || deep && start != "" && !strings.HasSuffix(start, "/") {
		return message.Errorf("bad-glob", "%s: ** must stand alone, before the pattern of a file's name", printable(glob))
	}
	start = filepath.Clean(start)
	matches, err := filepath.Glob(start)
	if err != nil {
		return message.Errorf("bad-glob", "%s: %w", printable(glob), err)
	}
	for _, match := range matches {
		info, err := os.Stat(match)
		switch {
		case hiddenMatch(start, match):
		case err != nil:
			return err
		case info.IsDir():
			err = l.addFolder(match, pattern)
		case !deep:
			l.addFile(match, strings.HasSuffix(glob, "*"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hiddenMatch reports whether a wildcard stood for a hidden file or folder.
func hiddenMatch(pattern, match string) bool {
	for ; pattern != match && match != filepath.Dir(match); pattern, match = filepath.Dir(pattern), filepath.Dir(match) {
		if hidden(filepath.Base(match)) && !hidden(filepath.Base(pattern)) {
			return true
		}
	}
	return false
}

func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// addFolder adds the files below a folder whose names match the pattern, if there is one.
func (l *listing) addFolder(folder, pattern string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path) // follows links
		if err == nil && info.IsDir() {
			err = l.addFolder(path, pattern)
		} else if matched, _ := filepath.Match(pattern, entry.Name()); matched || pattern == "" {
			l.addFile(path, pattern == "" || pattern == "*")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var tableExtensions = []string{"", ".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc", ".csv", ".tsv"}

// addFile adds a file. One that the user did not pick by its extension must have a table's.
func (l *listing) addFile(path string, unpicked bool) {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	if unpicked && !slices.Contains(tableExtensions, extension) {
		l.ignored = append(l.ignored, path)
	} else {
		l.files = append(l.files, path)
	}
}

// partitionsOf returns the column that each folder named key=value gives to the files below it.
func partitionsOf(file string) (partitions []field) {
	unescape := func(s string) string {
		if plain, err := url.PathUnescape(s); err == nil {
			return plain
		}
		return s
	}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(file)), "/") {
		if key, value, ok := strings.Cut(folder, "="); ok && key != "" {
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			partitions = append(partitions, field{name: unescape(key), partition: new(unescape(value))})
		}
	}
	return partitions
}
