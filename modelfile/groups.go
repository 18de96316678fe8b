package modelfile

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// memberLoader gives the model of one group.
type memberLoader = func(ctx context.Context, key []string) (*gp.Posterior, error)

var (
	snapshotGroups = format.GroupsCodec.Snapshot.(func(*gp.Groups) (table.Table, *format.Groups, error))
	rebuildGroups  = format.GroupsCodec.Restore.(func(context.Context, table.Table, *format.Groups, gp.Resources, memberLoader) (*gp.Groups, error))
)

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
	return save(path, g, WriteGroups)
}

// WriteGroups is Write for a model per group.
func WriteGroups(w io.Writer, g *gp.Groups) error {
	all := new(parts).add(snapshotGroups(g))
	for _, entry := range g.Entries() {
		if all.err != nil {
			break
		}
		if member := entry.Group(); member.Model != nil {
			all.add(snapshotProcess(member.Model))
			all.entries[len(all.entries)-1].key = entryKey(member.Key)
		} else if entry.Rows() > 0 {
			return member.Err
		}
	}
	return all.write(w, groupsKind)
}

// LoadGroups reads all the groups at path.
func LoadGroups(ctx context.Context, path string, r gp.Resources) (*gp.Groups, error) {
	return load(ctx, path, r, restoreGroups)
}

// LoadGroup reads one group's model from path, and none of the others. It matches the key as [gp.Groups.Model] does.
func LoadGroup(ctx context.Context, path string, r gp.Resources, key ...string) (*gp.Posterior, error) {
	return load(ctx, path, r, func(ctx context.Context, c *container, r gp.Resources) (*gp.Posterior, error) {
		// What the groups have in common may hold something that this version does not know.
		var spec format.Groups
		keys, err := c.model(groupsKind, 0, &spec)
		if err != nil {
			return nil, err
		}
		wanted := entryKey(schema.NewKeys(keys, label.Stored(spec.LabelRules2)).Spelling(key))
		place := slices.IndexFunc(c.index, func(item indexItem) bool { return item.Key == wanted })
		if place <= 0 {
			return nil, message.Errorf("unknown-group", "no group with the key %q has a model", key)
		}
		return restoreProcess(ctx, c, groupsKind, place, r)
	})
}

func restoreGroups(ctx context.Context, c *container, r gp.Resources) (*gp.Groups, error) {
	var spec format.Groups
	keys, err := c.model(groupsKind, 0, &spec)
	if err != nil {
		return nil, err
	}
	if len(c.index)-1 != keys.Rows()-len(spec.Failures) {
		return nil, format.Damaged("its entries are not one for each group")
	}
	places := make(map[string]int, len(c.index))
	for place, item := range c.index {
		places[item.Key] = place
	}
	return rebuildGroups(ctx, keys, &spec, r, func(ctx context.Context, key []string) (*gp.Posterior, error) {
		place := places[entryKey(key)]
		if place == 0 {
			return nil, format.Damaged("the group's entry is missing")
		}
		return restoreProcess(ctx, c, groupsKind, place, gp.Resources{MaxMemory: r.MaxMemory})
	})
}
