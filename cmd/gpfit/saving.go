package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/ingest"
)

// saveFlags name the files in which fit and update keep a model.
type saveFlags struct{ model, groups string }

func (s *saveFlags) register(cmd *cobra.Command) {
	fileFlag(cmd, &s.model, "model", "save the model to `FILE`")
	groupsFlag(cmd, &s.groups)
}

// modelFiles are the outputs of saveFlags. Either may be nil.
type modelFiles struct {
	model  *output
	groups *tableOutput
}

func (a *app) createModelFiles(flags saveFlags) (files modelFiles, err error) {
	if files.model, err = a.files.create("--model", flags.model); err != nil {
		return files, err
	}
	files.groups, err = a.createTable("--groups", flags.groups)
	return files, err
}

// saveModel gives the warnings of a model that has just taken this data, saves it, and returns its summary.
func (a *app) saveModel(p process, data *ingest.Data, files modelFiles) (result, error) {
	summary, warnings := p.summary()
	a.console.warn(warnings...)
	a.warnOfFailures(p, data.Table, data.Locate)
	if err := files.model.save(p.write); err != nil {
		return nil, err
	}
	return summary, writeGroups(files.groups, p)
}
