package tiled

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// memoryCluster does what Spark does, in memory, on so many parts of the rows in a random order.
type memoryCluster struct {
	ctx            context.Context
	rows           table.Table
	keys           []float64
	parts          [][]int
	even, surveyed []int
	tiles, stored  [][]byte
	jobs           map[Pass]*Job // the latest of each
	routes         int
}

func newCluster(ctx context.Context, rows table.Table, parts int) *memoryCluster {
	c := &memoryCluster{ctx: ctx, keys: make([]float64, rows.Rows()), jobs: map[Pass]*Job{}}
	for i := range c.keys {
		h := fnv.New64a()
		for _, column := range rows {
			h.Write([]byte(column.Cell(i) + ","))
		}
		c.keys[i] = rand.New(rand.NewPCG(h.Sum64(), 1)).Float64()
	}
	c.rows = append(slices.Clip(rows), table.Numbers(KeyColumn, c.keys))
	order := rand.New(rand.NewPCG(uint64(parts), 0)).Perm(len(c.keys))
	c.parts = slices.Collect(slices.Chunk(order, (len(order)+parts-1)/parts))
	return c
}

func (c *memoryCluster) byKey(a, b int) int { return cmp.Compare(c.keys[a], c.keys[b]) }

func (c *memoryCluster) Sample(share float64) error {
	c.even = arrays.Where(len(c.keys), func(i int) bool { return c.keys[i] < share })
	slices.SortFunc(c.even, c.byKey)
	return nil
}

func (c *memoryCluster) read(columns gp.Columns, rows []int) (gp.Observations, error) {
	return gp.Observations{Table: c.rows.Select(rows), Columns: columns}, nil
}

func (c *memoryCluster) Gathered(columns gp.Columns, _ gp.Options) (gp.Observations, error) {
	return c.read(columns, slices.Concat(c.even, c.surveyed))
}

func (c *memoryCluster) job(content []byte) *Job {
	j, err := ReadJob(content)
	if err != nil {
		panic(err)
	}
	c.jobs[j.Pass] = j
	return j
}

func (c *memoryCluster) eachPart(content []byte, use func(rows []int, done Done)) error {
	j := c.job(content)
	for _, rows := range c.parts {
		obs, _ := c.read(j.Reading.Columns, rows)
		done, err := j.OnRows(c.ctx, obs, gp.Resources{})
		if err != nil {
			return schema.InSourceRows(err, rows)
		}
		use(rows, done)
	}
	return nil
}

func (c *memoryCluster) Survey(job []byte, _ int) error {
	groups := map[string][]Pick{}
	err := c.eachPart(job, func(rows []int, done Done) {
		for _, p := range done.Picks {
			p.Row = rows[p.Row]
			groups[p.Group] = append(groups[p.Group], p)
		}
	})
	c.surveyed = nil
	for _, picks := range groups {
		slices.SortFunc(picks, func(a, b Pick) int { return cmp.Or(cmp.Compare(a.Score, b.Score), c.byKey(a.Row, b.Row)) })
		c.surveyed = append(c.surveyed, arrays.Map(picks[:min(len(picks), picks[0].Quota)], func(p Pick) int { return p.Row })...)
	}
	slices.SortFunc(c.surveyed, c.byKey)
	return err
}

func (c *memoryCluster) Route(job []byte, tiles int) (counts Done, err error) {
	c.tiles, c.stored, c.routes = make([][]byte, tiles), make([][]byte, tiles), c.routes+1
	err = c.eachPart(job, func(_ []int, done Done) {
		for _, part := range done.Parts {
			c.tiles[part.Tile] = append(c.tiles[part.Tile], part.Content...)
		}
		counts.Incomplete, counts.Unsound, counts.Held = counts.Incomplete+done.Incomplete, counts.Unsound+done.Unsound, counts.Held+done.Held
	})
	return counts, err
}

func (c *memoryCluster) Sum(_ Pass, job []byte) (io.ReadCloser, error) { return c.run(c.job(job)) }

func (c *memoryCluster) run(j *Job) (io.ReadCloser, error) {
	var sums bytes.Buffer
	for tile, content := range c.tiles {
		done, err := j.OnTile(c.ctx, tile, content, gp.Resources{})
		if err != nil {
			return nil, err
		}
		if sums.Write(done.Sums); j.Pass == Settle {
			c.tiles[tile] = done.Parts[0].Content
		} else if done.Parts != nil {
			c.stored[tile] = done.Parts[0].Content
		}
	}
	return io.NopCloser(&sums), nil
}

// fitted is a model in tiles, with the cluster that holds it.
type fitted struct {
	*Result
	*memoryCluster
	model *Model
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fitTiles(t *testing.T, obs gp.Observations, opts gp.Options, tileRows, parts int) fitted {
	t.Helper()
	c := newCluster(t.Context(), obs.Table, parts)
	result, err := Fit(t.Context(), c, Request{Reading: Reading{Columns: obs.Columns}, Options: opts, Rows: obs.Table.Rows(), TileRows: tileRows})
	if err != nil {
		t.Fatal(err)
	}
	return fitted{result, c, must(Open(t.Context(), result.Common, gp.Resources{}))}
}

func (f fitted) from(tile int, at table.Table, opts gp.BandOptions) table.Table {
	return must(must(f.model.Tile(f.ctx, f.stored[tile])).Predict(f.ctx, at, opts)).Table()
}

// predict sends each row to its tile.
func (f fitted) predict(at table.Table, opts gp.BandOptions) (bands table.Table) {
	tiles := must(f.model.Locate(at))
	for tile := range f.stored {
		rows := arrays.Where(len(tiles), func(i int) bool { return tiles[i] == int64(tile) })
		if len(rows) == 0 {
			continue
		}
		for j, c := range f.from(tile, at.Select(rows), opts) {
			if j == len(bands) {
				bands = append(bands, table.Numbers(c.Name, arrays.NaNs(at.Rows())))
			}
			for i, row := range rows {
				bands[j].Floats[row] = c.Floats[i]
			}
		}
	}
	return bands
}

// disagreement is the root mean square of the means' differences in sds, and the mean of the sds' relative differences.
type disagreement struct{ mean, sd float64 }

func (d disagreement) String() string {
	return fmt.Sprintf("means differ by %.3f sd, and sds by %.2f%%", d.mean, 100*d.sd)
}

func compare(got, want table.Table, output string) (d disagreement) {
	column := func(t table.Table, suffix string) []float64 { return must(t.Column(output + suffix)).Floats }
	mean, sd, n := column(got, "_mean"), column(got, "_sd"), float64(got.Rows())
	wantMean, wantSD := column(want, "_mean"), column(want, "_sd")
	for i := range mean {
		d.mean += (mean[i] - wantMean[i]) * (mean[i] - wantMean[i]) / wantSD[i] / wantSD[i] / n
		d.sd += math.Abs(sd[i]/wantSD[i]-1) / n
	}
	d.mean = math.Sqrt(d.mean)
	return d
}

func requireClose(t *testing.T, d disagreement, mean, sd float64) {
	t.Helper()
	if t.Log(d); !(d.mean <= mean && d.sd <= sd) {
		t.Errorf("%v, past %g sd or %g%%", d, mean, 100*sd)
	}
}
