package compat_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSavedModelsAnswerAsTheyDid(t *testing.T) {
	eachJob(t, jobs, func(j job, released, today desk) {
		released.succeed(j.fit + " --model m.gpfit")
		write(today.T, filepath.Join(today.dir, "m.gpfit"), read(released.T, released.dir, "m.gpfit"))
		j.compare(released, today)
	})
}

func TestFreshFitsAgree(t *testing.T) {
	if mode != "fresh" {
		t.Skip("a fresh fit may differ from a release's; set GPFIT_RELEASES=fresh where none should")
	}
	eachJob(t, slices.Concat(jobs, searches), func(j job, released, today desk) {
		fit := forPrograms(j.fit + " --model m.gpfit")
		asReleased := ""
		if strings.HasPrefix(fit, "fit ") {
			asReleased = " --parameters best"
		}
		was, is := released.succeed(fit), today.succeed(fit+asReleased)
		report(today.T, fit, outcomeDifferences(was, is, sameValues))
		if !slices.Equal(was.codes(), is.codes()) {
			today.Errorf("%s warned %q, and warns %q", fit, was.codes(), is.codes())
		}
		j.compare(released, today)
	})
}

func eachJob(t *testing.T, jobs []job, test func(j job, released, today desk)) {
	eachRelease(t, func(t *testing.T, p pair) {
		tables := inputs(t, p)
		for _, j := range jobs {
			t.Run(j.name, func(t *testing.T) {
				t.Parallel()
				test(j, newDesk(t, p.released.binary, tables...), newDesk(t, p.today.binary, tables...))
			})
		}
	})
}

func (j job) compare(released, today desk) {
	for _, ask := range j.asks {
		ask = forPrograms(ask)
		report(today.T, ask, outcomeDifferences(released.succeed(ask), today.run(ask), sameValues))
	}
	for _, ask := range j.doubts {
		report(today.T, ask, outcomeDifferences(released.run(ask), today.run(ask), sameValues))
	}
}
