package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/app/resident"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// console is the verbs' host: the standard streams, with the logs and the progress bar.
// It is safe for concurrent use.
type console struct {
	wording
	streams resident.Streams
	mu      sync.Mutex
	log     zerolog.Logger
	started time.Time
	showBar bool
	bar     *progressbar.ProgressBar
	stage   string
}

func newConsole(streams resident.Streams) *console {
	readable := zerolog.ConsoleWriter{
		Out:           streams.Err,
		NoColor:       true,
		PartsOrder:    []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FieldsExclude: []string{"code", "columns", "rows", "options"},
		FormatLevel: func(level any) string {
			if level == zerolog.LevelWarnValue {
				level = "warning"
			}
			return fmt.Sprint(level, ":")
		},
	}
	words := wording{keywords: os.Getenv("GPFIT_WORDING") == "python"}
	return &console{wording: words, streams: streams, log: zerolog.New(readable), started: time.Now()}
}

func (c *console) configure(json, quiet, verbose bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if json {
		c.log = zerolog.New(c.streams.Err).With().Timestamp().Logger()
	}
	if quiet || !json && !verbose {
		c.log = c.log.Level(zerolog.WarnLevel)
	}
	c.showBar = !json && !quiet && isTerminal(c.streams.Err)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *console) seconds() float64 { return float64(time.Since(c.started).Milliseconds()) / 1000 }

func (c *console) Stdin() io.Reader { return c.streams.In }

// Stdout keeps text from running into the progress bar, and from commanding a terminal.
func (c *console) Stdout(text bool) io.Writer {
	if !text || !isTerminal(c.streams.Out) {
		return c.streams.Out
	}
	c.endProgress()
	return transform.NewWriter(c.streams.Out, runes.Map(func(r rune) rune {
		if r != '\n' && app.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}))
}

// Progress shows the present stage, and the fraction of it that is done.
func (c *console) Progress(stage string, fraction float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != c.stage {
		c.stage = stage
		c.hideBar()
		c.log.Info().Float64("seconds", c.seconds()).Msg(app.Printable(stage))
	}
	if !c.showBar {
		return
	}
	if c.bar == nil {
		c.bar = progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(c.streams.Err), progressbar.OptionSetDescription(app.Printable(stage)),
			progressbar.OptionSetWidth(24), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true),
			progressbar.OptionThrottle(barRedraw), progressbar.OptionSetRenderBlankState(true))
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

// Warn logs a warning.
func (c *console) Warn(w app.Remark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	withData(c.log.Warn(), w).Msg(app.Printable(w.Message))
}

// fail logs the last message of a run. Only one about usage may have several lines.
func (c *console) fail(err error) {
	c.endProgress()
	c.mu.Lock()
	defer c.mu.Unlock()
	failure, escape := c.Word(notice.Of(err)), app.Printable
	if message.IsUsage(err) {
		escape = printableLines
	}
	withData(c.log.Error(), failure).Msg(escape(failure.Message))
	c.log = zerolog.Nop()
}

func withData(entry *zerolog.Event, r app.Remark) *zerolog.Event {
	return entry.Str("code", r.Code).Strs("columns", r.Columns).Ints("rows", r.Rows).Any("options", append([]app.Option{}, r.Options...))
}

// printableLines is app.Printable for text whose line breaks are meant.
func printableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = app.Printable(strings.ReplaceAll(line, "\t", " "))
	}
	return strings.Join(lines, "\n")
}
