package tiled

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// maxSurveyed rows are gathered besides the even sample: the patches, and those of a few columns with the most labels.
const maxSurveyed = 2*patches*patchRows + 4*rareRows*maxLabels

var errNoRows = message.Errorf(message.BadData, "no row has all its inputs and at least one output, or too few for a sample to find, so there is nothing to fit")

// start chooses and fits a model on the driver, and makes it the head.
func (d *driver) start(ctx context.Context) error {
	if d.Rows == 0 {
		return errNoRows
	}
	d.even.share = min(float64(max(sampleRows, samplePerTile*(d.Rows/d.TileRows)))/float64(d.Rows), 1)
	if err := d.cluster.Sample(d.even.share); err != nil {
		return err
	}
	even, start, source, err := d.gather(-1)
	if err == nil && d.Choosing != nil {
		purpose := *d.Choosing
		purpose.NoRobust = true
		if d.Choice, err = gp.Choose(ctx, start, d.Options, purpose); err != nil {
			return schema.InSourceRows(err, source)
		}
		d.Columns, d.Options = d.Choice.Observations.Columns, d.Choice.Options
		// The choice may have made labels, of which the rare ones are yet to be found.
		even, start, source, err = d.gather(even.Rows())
	}
	if err != nil {
		return err
	}
	sample, err := gp.Fit(inside.Once(ctx), start, d.Options)
	if err != nil {
		return schema.InSourceRows(err, source)
	}
	_, fitted := inside.Parts(sample)
	found := *fitted.Learned
	found.Evaluations, d.anchors = 0, fitted.Anchors()
	if d.head, err = newHead(ctx, sample, &found, d.Options.Resources); err != nil {
		return err
	}
	rows, keys, _, err := d.head.usable(d.head.schema.SkippingUnseen(), even)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return errNoRows
	}
	d.even.keys, d.even.usable = keys, float64(len(keys))/float64(even.Rows())
	if d.even.sites, err = d.head.schema.Space.Embed(rows.Sites); err != nil {
		return err
	}
	return d.agree(ctx)
}

// readingOf is for the workers, given rows that are as the model reads them.
func (d *driver) readingOf(obs gp.Observations) Reading {
	r := d.Reading
	r.Columns, r.Like = obs.Columns, obs.Table.Slice(0, min(obs.Table.Rows(), 1))
	r.Columns.Keep = []string{KeyColumn}
	return r
}

func (d *driver) gathered() (gp.Observations, error) {
	columns := d.Columns
	columns.Keep = []string{KeyColumn}
	obs, err := d.cluster.Gathered(columns, d.Options)
	if err == nil {
		obs.Table = schema.AsLabels(obs.Table, d.Options.LabelInputs(obs))
	}
	return obs, err
}

// gather returns the even sample, and the rows to start from with their places among those gathered. The sample has so
// many rows, or if that is negative, all that have been gathered so far.
func (d *driver) gather(count int) (even table.Table, start gp.Observations, source []int, err error) {
	if start, err = d.gathered(); err != nil {
		return nil, start, nil, err
	}
	if count < 0 {
		count = start.Table.Rows()
	}
	start.Table = start.Table.Slice(0, count)
	if source = arrays.Sequence[int](count); d.Rows > evenRows+patches*patchRows {
		usable := complete(start)
		var surveyed []int
		if start, surveyed, err = d.survey(start); err != nil {
			return nil, start, nil, err
		}
		source = distinctRows(start.Table, slices.Concat(usable[:min(len(usable), evenRows)], surveyed))
	}
	even, start.Table, start.Columns.Keep = start.Table.Slice(0, count), start.Table.Select(source), nil
	return even, start, source, nil
}

// survey returns the even sample with any rows that it lacks after it, and lists those that were picked.
func (d *driver) survey(even gp.Observations) (all gp.Observations, picked []int, err error) {
	s, err := newSurvey(even, d.even.share)
	if err != nil {
		return all, nil, err
	}
	if all = even; d.even.share < 1 {
		job, err := encoded(Job{Pass: Survey, Reading: d.readingOf(even), Survey: s})
		if err == nil {
			err = d.cluster.Survey(job, maxSurveyed)
		}
		if err == nil {
			all, err = d.gathered()
		}
		if err != nil {
			return all, nil, err
		}
		if all.Table.Rows()-even.Table.Rows() >= maxSurveyed {
			return all, nil, errManyLabels(slices.Concat(all.Columns.X, all.Columns.Covariates))
		}
		return all, arrays.Sequence[int](all.Table.Rows())[even.Table.Rows():], nil
	}
	picks, err := s.picks(all)
	return all, arrays.Map(picks, func(p Pick) int { return p.Row }), err
}

// distinctRows keeps the first row of each key.
func distinctRows(t table.Table, rows []int) []int {
	keys, _ := t.Column(KeyColumn) // it was read
	seen := map[float64]bool{}
	return slices.DeleteFunc(rows, func(row int) bool {
		key := keys.Floats[row]
		defer func() { seen[key] = true }()
		return seen[key]
	})
}
