package app

import (
	"errors"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
)

// Remark is an error or a warning as a host has worded it, with its data.
type Remark struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Columns []string `json:"columns,omitempty"`
	Rows    []int    `json:"rows,omitempty"` // from 1
	Options []Option `json:"options,omitempty"`
}

// Option is a setting by the host's name for it. Value is the string or bool that is advised, or nil.
type Option struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// Warnings is the JSON form of warnings: their texts, and the same with their data.
type Warnings struct {
	Texts   []string `json:"warnings"`
	Details []Remark `json:"warning_details"`
}

// ListWarnings needs a list that is not nil, so that JSON has an array.
func ListWarnings(warnings []Remark) Warnings {
	return Warnings{each(warnings, func(w Remark) string { return w.Message }), warnings}
}

// usagef is a fault in the request itself.
func usagef(format string, args ...any) error {
	return message.Errorf(message.BadOption, format, args...)
}

// IsUsage reports whether an error is a fault in the request itself.
func IsUsage(err error) bool {
	return message.IsUsage(err) || errors.As(err, new(*gp.OptionError)) || errors.As(err, new(*representer.OptionError))
}

// noticeOf also serves a warning that has only its text.
func noticeOf(w gp.Warning) notice.Notice {
	if w.Notice.Template == "" {
		return message.New(w.Code, "%s", w.Text)
	}
	return notice.Notice{Code: w.Code, Template: w.Notice.Template}
}

func warningf(code, format string, args ...any) gp.Warning {
	return gp.Warning{Code: code, Notice: message.New(code, format, args...)}
}

// warn passes on each warning that is new.
func (r *Run) warn(warnings ...gp.Warning) {
	for _, w := range warnings {
		if worded := r.Host.Word(noticeOf(w)); !r.warned[worded.Message] {
			r.warned[worded.Message], r.warnings = true, append(r.warnings, worded)
			r.Host.Warn(worded)
		}
	}
}
