package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

type subject struct{ kind, name, component string }

// life is in minors. Zero is "from before the first release that was run" for since, and "never" for the others.
type life struct {
	since, until, locked uint
	lockedTo             bool
}

// history is built up one minor at a time, the oldest first.
type history map[subject]*life

// observe records what a release's programs accept. What they lack is gone from this release,
// unless a documented one has removed it already.
func (h history) observe(r release, first bool) error {
	minor, present := r.version.Minor(), map[subject]bool{}
	for component, answer := range r.answers {
		for kind, list := range map[string][]string{"flag": answer.Flags, "gate": answer.Gates, "plugin": answer.Plugins} {
			for _, name := range list {
				s := subject{kind, name, component}
				present[s] = true
				if h[s] == nil {
					h[s] = &life{since: minor}
				}
				if first {
					h[s].since = 0
				}
				value, locked := answer.Locks[name]
				err := h[s].see(minor, locked && kind == "gate", value)
				if err != nil {
					return fmt.Errorf("%s %s has the %s %s, but %w", component, r.version, kind, name, err)
				}
			}
		}
	}
	for s, l := range h {
		if !present[s] {
			l.until = cmp.Or(l.until, minor)
		}
	}
	return nil
}

// see fails where a program contradicts an earlier release, which one row could not say.
func (l *life) see(minor uint, locked, value bool) error {
	switch {
	case l.until != 0:
		return fmt.Errorf("it went in 1.%d", l.until)
	case l.locked != 0 && (!locked || value != l.lockedTo):
		return fmt.Errorf("not locked to %t as in 1.%d", l.lockedTo, l.locked)
	case locked && l.locked == 0:
		l.locked, l.lockedTo = minor, value
	}
	return nil
}

// apply records what is documented of a release that was not run.
func (h history) apply(minor uint, c changes) error {
	for kind, list := range c.Added {
		// The lists do not say which component has a gate. Giving it to all can only miss a fault.
		owners := components
		if kind != "gate" {
			owners = components[:1]
		}
		for _, name := range list {
			for _, component := range owners {
				s := subject{kind, name, component}
				if h[s] == nil {
					h[s] = &life{since: minor}
				}
			}
		}
	}

	var errs []error
	remove := func(l *life) { l.until = minor }
	for kind, list := range c.Removed {
		errs = append(errs, h.change(components, kind, list, remove))
	}
	for component, list := range c.RemovedFlagsOf {
		errs = append(errs, h.change([]string{component}, "flag", list, remove))
	}
	errs = append(errs,
		h.change(components, "gate", c.LockedTrue, func(l *life) { l.locked, l.lockedTo = minor, true }),
		h.change(components, "gate", c.LockedFalse, func(l *life) { l.locked, l.lockedTo = minor, false }))
	return errors.Join(errs...)
}

// change edits each name in those of the owners that still have it. A name that none has is probably misspelt.
func (h history) change(owners []string, kind string, list names, edit func(*life)) error {
	for _, name := range list {
		var lives []*life
		for _, component := range owners {
			lives = append(lives, h[subject{kind, name, component}])
		}
		lives = slices.DeleteFunc(lives, func(l *life) bool { return l == nil || l.until != 0 })
		if len(lives) == 0 {
			return fmt.Errorf("no component has the %s %s", kind, name)
		}
		for _, l := range lives {
			edit(l)
		}
	}
	return nil
}
