package modelfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
)

// groupsKind is the kind of a file with gp.Groups. Its first entry has the keys, and each group's
// model is an entry of its own.
const groupsKind modelKind = "groups"

// entryKey spells a group's key as each value's length in bytes, a colon, and the value.
func entryKey(key []string) string {
	var text strings.Builder
	for _, value := range key {
		text.WriteString(strconv.Itoa(len(value)) + ":" + value)
	}
	return text.String()
}

// SaveGroups is Save for a model per group.
func SaveGroups(path string, g *gp.Groups) error {
	return atomicfile.WriteFile(path, func(w io.Writer) error { return WriteGroups(w, g) })
}

// WriteGroups is Write for a model per group.
func WriteGroups(w io.Writer, g *gp.Groups) error {
	keys, spec, err := groupsCodec.Snapshot(g)
	if err != nil {
		return err
	}
	entries := []entry{{rows: keys, spec: spec}}
	for _, member := range g.All() {
		if member.Model == nil {
			continue
		}
		rows, spec, err := processCodec.Snapshot(member.Model)
		if err != nil {
			return err
		}
		entries = append(entries, entry{entryKey(member.Key), rows, spec})
	}
	return writeContainer(w, groupsKind, entries)
}

// LoadGroups reads all the groups at path.
func LoadGroups(ctx context.Context, path string, r gp.Resources) (*gp.Groups, error) {
	c, err := openContainer(path, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return restoreGroups(ctx, c, r)
}

// LoadGroup reads one group's model from path, and none of the others.
func LoadGroup(ctx context.Context, path string, r gp.Resources, key ...string) (*gp.Posterior, error) {
	c, err := openContainer(path, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if err := c.expect(groupsKind); err != nil {
		return nil, err
	}
	wanted := entryKey(key)
	place := slices.IndexFunc(c.index, func(item indexItem) bool { return item.Key == wanted })
	if place <= 0 {
		return nil, c.named(fmt.Errorf("no group with the key %q has a model", key))
	}
	return restoreMember(ctx, c, place, r)
}

func restoreMember(ctx context.Context, c *container, place int, r gp.Resources) (*gp.Posterior, error) {
	e, err := c.entry(place)
	if err != nil {
		return nil, err
	}
	p, err := processCodec.Restore(ctx, e.rows, e.spec, r)
	return p, c.named(err)
}

func restoreGroups(ctx context.Context, c *container, r gp.Resources) (*gp.Groups, error) {
	if err := c.expect(groupsKind); err != nil {
		return nil, err
	}
	if len(c.index) == 0 {
		return nil, c.named(damaged(errors.New("it has no entries")))
	}
	header, err := c.entry(0)
	if err != nil {
		return nil, err
	}
	places := make(map[string]int, len(c.index))
	for place, item := range c.index {
		places[item.Key] = place
	}
	return groupsCodec.Restore(ctx, header.rows, header.spec, r, func(key []string) (*gp.Posterior, error) {
		place := places[entryKey(key)]
		if place == 0 {
			return nil, c.named(damaged(errors.New("the group's entry is missing")))
		}
		return restoreMember(ctx, c, place, gp.Resources{MaxMemory: r.MaxMemory})
	})
}
