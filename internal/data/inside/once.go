package inside

import "context"

type onceKey struct{}

// Once marks fits whose models are only queried or saved, so that they spend nothing on making a first update quick.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// IsOnce reports whether a context has that mark.
func IsOnce(ctx context.Context) bool { return ctx.Value(onceKey{}) != nil }
