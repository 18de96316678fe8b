package main

import (
	"context"
	"os"
	"os/signal"
	"sync"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/app/resident"
)

// serveArgs start the Python client's resident process. The number is the version of its frames.
var serveArgs = []string{"serve", "1"}

func (p *program) serve(ctx context.Context) error {
	p.console.configure(true, true, false)
	// Ctrl-C reaches all of a terminal's processes, and the client cancels only the call that it is meant for.
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	in, out, err := resident.Pipes()
	if err != nil {
		return err
	}
	startCollector(residentGarbage)
	server := resident.New(out, func(s resident.Streams) resident.Program {
		served := newProgramOn(s)
		served.console.configure(true, true, false)
		return served
	})
	p.server.Store(server)
	return server.Serve(ctx, in)
}

// Run serves a command line in the resident process.
func (p *program) Run(ctx context.Context, args []string, models *app.Memory) int {
	p.run.Memory = models
	// Making the flags of every verb would take longer than a small prediction.
	if verb, ok := verbsByName()[args[0]]; ok {
		root := newRootWith(p, verb)
		root.CompletionOptions.DisableDefaultCmd = true
		return p.exit(p.execute(ctx, root, args))
	}
	return p.exit(p.execute(ctx, newRootCommand(p), args))
}

var verbsByName = sync.OnceValue(func() map[string]verb {
	byName := map[string]verb{}
	for _, v := range verbs {
		byName[v(newProgram()).Name()] = v
	}
	return byName
})

func (p *program) Fail(err error) int { return p.exit(err) }

// Abort removes the unfinished files of the run, or of all that it serves.
func (p *program) Abort() {
	p.run.Abort()
	if server := p.server.Load(); server != nil {
		server.Stop()
	}
}
