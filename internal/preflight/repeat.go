package preflight

import (
	"context"
	"fmt"
	"time"
)

// An API server that restarts is no reason to stop. A reporter that keeps failing must not look healthy.
const maxFailuresInARow = 5

// Repeat runs a pass at once and then at each interval, until the context ends or too many fail in a row.
func Repeat(ctx context.Context, interval time.Duration, pass func(context.Context) error, warn func(error)) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failures := 0; ; {
		if err := pass(ctx); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			failures++
			if failures == maxFailuresInARow {
				return fmt.Errorf("giving up after %d failures in a row: %w", failures, err)
			}
			warn(err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}
