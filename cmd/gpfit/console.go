package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gpfit/gpfit/gp"
)

const barSteps = 1000

// console is standard error: logs, warnings and the progress bar. It is safe for concurrent use.
type console struct {
	mu       sync.Mutex
	log      zerolog.Logger
	started  time.Time
	showBar  bool
	bar      *progressbar.ProgressBar
	stage    string
	warnings []string
	// said has the texts and the codes of the warnings, and the groups that were named as failed.
	said map[string]bool
}

func newConsole() *console {
	readable := zerolog.ConsoleWriter{
		Out:           os.Stderr,
		NoColor:       true,
		PartsOrder:    []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FieldsExclude: []string{"code"},
		FormatLevel: func(level any) string {
			if level == zerolog.LevelWarnValue {
				level = "warning"
			}
			return fmt.Sprint(level, ":")
		},
	}
	return &console{log: zerolog.New(readable), started: time.Now(), said: map[string]bool{}}
}

func (c *console) configure(json, quiet, verbose bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if json {
		c.log = zerolog.New(os.Stderr).With().Timestamp().Logger()
	}
	if quiet || !json && !verbose {
		c.log = c.log.Level(zerolog.WarnLevel)
	}
	c.showBar = !json && !quiet && term.IsTerminal(int(os.Stderr.Fd()))
}

// progress shows the present stage, and the fraction of it that is done.
func (c *console) progress(stage string, fraction float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != c.stage {
		c.stage = stage
		c.hideBar()
		c.log.Info().Float64("seconds", secondsSince(c.started)).Msg(printable(stage))
	}
	if !c.showBar {
		return
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(printable(stage)),
			progressbar.OptionSetWidth(24), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	}
	_ = c.bar.Set(min(max(int(fraction*barSteps), 0), barSteps-1)) // A bar that cannot be drawn harms no result.
}

// endProgress clears the bar for good, before results go to the terminal.
func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.showBar = false
}

func (c *console) hideBar() {
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}

// warn logs each warning that is new, and keeps it for --json.
func (c *console) warn(warnings ...gp.Warning) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range warnings {
		if w.Text = warningText(w); !c.said[w.Text] {
			c.said[w.Text], c.said[w.Code] = true, true
			c.warnings = append(c.warnings, w.Text)
			c.hideBar()
			c.log.Warn().Str("code", w.Code).Msg(printable(w.Text))
		}
	}
}

// warnOfGroup names a failed group, once.
func (c *console) warnOfGroup(name string, cause error) {
	c.mu.Lock()
	named := c.said[name]
	c.said[name] = true
	c.mu.Unlock()
	if !named {
		c.warn(gp.Warning{Code: failedGroup, Text: fmt.Sprintf("group %s failed: %v", name, errorText(cause))})
	}
}

func (c *console) missedGroups() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.said[failedGroup] || c.said[uncheckedGroup]
}

// warned lists the warnings so far. It is never nil.
func (c *console) warned() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string{}, c.warnings...)
}

// fail logs the last message of a run.
func (c *console) fail(message string) {
	c.endProgress()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log.Error().Msg(message)
	c.log = zerolog.Nop()
}

// commandsTerminal reports whether a terminal would act on r, and not show it.
func commandsTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// printable writes control codes as escapes, in a form that JSON also reads.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if commandsTerminal(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printableLines is printable for text whose line breaks are meant.
func printableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(line, "\t", " "))
	}
	return strings.Join(lines, "\n")
}
