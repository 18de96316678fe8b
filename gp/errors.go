package gp

import (
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// OptionError is a fault in the options or column names themselves, whatever the data.
type OptionError struct {
	Reason string
	cause  error
}

func (e *OptionError) Error() string { return e.Reason }

func (e *OptionError) Unwrap() error { return e.cause }

// typeUsage gives an error of wrong usage its public type. Every exported function defers it.
func typeUsage(err *error) {
	if _, typed := (*err).(*OptionError); !typed && message.IsUsage(*err) {
		*err = &OptionError{(*err).Error(), *err}
	}
}

// Warning is something that a user should know about a result. Code is stable; Text is for people.
type Warning struct {
	Code string
	Text string
	// Notice is the same as data, with the columns, rows and options that it names.
	Notice notice.Notice `json:"-"`
}

func warningsOf(notices ...notice.Notice) []Warning {
	return arrays.Map(notices, func(n notice.Notice) Warning { return Warning{n.Code, n.String(), n} })
}

// withNew adds those warnings whose codes are not there yet.
func withNew(warnings, more []Warning) []Warning {
	notices := func(list []Warning) []notice.Notice {
		return arrays.Map(list, func(w Warning) notice.Notice { return w.Notice })
	}
	return warningsOf(message.WithNew(notices(warnings), notices(more)...)...)
}
