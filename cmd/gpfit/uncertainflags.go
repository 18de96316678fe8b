package main

import (
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/expr"
)

// inputSDFlag is not for fit, where it would seem to describe the training rows.
func inputSDFlag(flags *pflag.FlagSet, sds *[]gp.InputSD) {
	flags.Func("x-sd", "`X=COL` takes the input X as uncertain, with the sds in a column of --at, or with one number or duration", func(text string) error {
		entries := expr.Split(text)
		if len(entries) == 0 {
			entries = []string{""}
		}
		for _, entry := range entries {
			input, sd, _ := strings.Cut(entry, "=")
			v := gp.InputSD{Input: strings.TrimSpace(input), SD: strings.TrimSpace(sd)}
			if v.Input == "" || v.SD == "" {
				return errors.New("it must be X=COL, as in depth=depth_sd, or X=SD, as in depth=0.5 or date=3d")
			}
			*sds = append(*sds, v)
		}
		return nil
	})
}
