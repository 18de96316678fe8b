package gp

import (
	"slices"

	"github.com/gpfit/gpfit/notice"
)

// warnings has those of the rows, and then those of the parameters.
func (p *Posterior) warnings() []notice.Notice {
	f, rows, source := p.fitted, p.set.Table, p.screening.Source
	copies, parameters := p.schema.CopiedRows(rows, f, source), f.ParameterWarnings()
	if copies != nil && f.Interpolates() {
		// The copies are why the length is short, and more rows would not help.
		parameters = slices.DeleteFunc(parameters, func(n notice.Notice) bool { return n.Code == "short-length" })
	}
	if updated := p.update.Given > 0 || rows.Rows() != f.Learned.Rows; updated {
		parameters = append(f.DiscountWarnings(source), parameters...)
	}
	return slices.Concat(p.screening.Warnings(p.opts.Log), p.updateWarnings, f.RowWarnings(source),
		p.schema.ExtremeValues(rows, f, source), p.schema.ZeroErrors(rows, f, source), copies, parameters, f.MonotoneWarnings())
}
