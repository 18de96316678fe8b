package table

// Expression makes a column from others. Where a column is named, EXPR or NAME=EXPR may stand instead:
//
//	a + b, a - b, a * b, a / b, a ^ b, log(a), log1p(a), sqrt(a)   a number; a time less a time is in days
//	date(Y,M,D[,h[,m[,s]]]), date(YYYYMMDD[,h[,m]])                a time
//	hour(t), yearday(t)                                            a number, with its fraction
//	cosine(x,period), sine(x,period), hinge(x,knot)                a number; the last is max(x − knot, 0)
//	waves(x,period,K), hinges(x,knot,…)                            several covariates: K harmonics, or a hinge at each knot
//	factor(c), weekday(t), month(t)                                a label
//	a:b                                                            an interaction, among covariates
//
// A name that has one of those signs in it, or that spells a number, goes between backquotes.
// Reading or fitting puts each such entry's name in its place, and lists the expression beside the names.
type Expression struct {
	// Name is that of the result: NAME, or else the text itself.
	Name, Text string
	// Zone is the clock of its dates and calendar functions. Empty means times as they are written.
	Zone string
}
