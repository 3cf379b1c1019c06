package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	// An API server that restarts is no reason to stop. A reporter that keeps failing must not look healthy.
	maxFailuresInARow = 5
	// Long enough for a renewal to write both halves of a pair.
	confirmAfter = 10 * time.Second
)

// Repeat looks at once and then at each interval, until the context ends or it cannot go on.
// It calls show with each pass that it published, and warn with each failure that it survives.
func (p *Preflight) Repeat(ctx context.Context, show func(*Pass), warn func(error)) error {
	var denials confirmation
	transients := firstSeen{}
	return repeat(ctx, warn, func() (time.Duration, error) {
		pass, err := p.look(ctx)
		if err != nil {
			return p.Interval, err
		}
		confirmed, isDue := denials.confirm(transients.soften(pass.Results, time.Now()))
		if isDue {
			err = p.publish(ctx, pass, confirmed)
		}
		if pass.PublishedOn != "" {
			show(pass)
		}
		if len(confirmed) < len(pass.Results) {
			return min(p.Interval, confirmAfter), err
		}
		return p.Interval, err
	})
}

func repeat(ctx context.Context, warn func(error), step func() (wait time.Duration, err error)) error {
	for failures := 0; ; {
		wait, err := step()
		switch {
		case err == nil || ctx.Err() != nil:
			failures = 0
		case apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err):
			// Only a pod that has exited shows as not ready.
			return fmt.Errorf("giving up, because the API servers refuse this account: %w", err)
		case failures+1 == maxFailuresInARow:
			return fmt.Errorf("giving up after %d failures in a row: %w", maxFailuresInARow, err)
		default:
			failures++
			warn(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// confirmation keeps a denial out of the report until two passes in a row have seen it.
type confirmation struct {
	seen     sets.Set[string]
	heldBack bool
}

// confirm returns the results without the denials that are new. Publishing is not due at the first such pass,
// because a report without them would call the node healthy.
func (c *confirmation) confirm(results rules.Results) (confirmed rules.Results, isDue bool) {
	before := c.seen
	c.seen = sets.New[string]()
	confirmed = slices.DeleteFunc(slices.Clone(results), func(r rules.Result) bool {
		if r.Action != rules.Deny {
			return false
		}
		c.seen.Insert(r.Rule + " " + r.Field)
		return !before.Has(r.Rule + " " + r.Field)
	})
	c.heldBack = len(confirmed) < len(results) && !c.heldBack
	return confirmed, !c.heldBack
}

// A healthy upgrade restarts etcd, and a healthy join adds a learner, for less than this.
const longestTransient = 5 * time.Minute

// firstSeen has when each transient finding of the last pass began.
type firstSeen map[string]time.Time

// soften makes a plain warning of each finding that has not yet lasted longer than it would in a healthy upgrade or join.
func (f firstSeen) soften(results rules.Results, now time.Time) rules.Results {
	before := maps.Clone(f)
	clear(f)
	results = slices.Clone(results)
	for i, r := range results {
		if key := r.Rule + " " + r.Field; r.IsTransient {
			f[key] = cmp.Or(before[key], now)
			if now.Sub(f[key]) < longestTransient {
				results[i].Level, results[i].Action, results[i].Consequence = rule.Warn, rules.Warn, 0
			}
		}
	}
	return results
}
