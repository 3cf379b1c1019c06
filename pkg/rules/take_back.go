package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Replaced is the version of kubeadm-config that the last edit replaced.
type Replaced struct {
	// Object is nil if the edit came before the webhook started, so that only its time is known.
	Object *Object
	// Facts are what was known when it was replaced, and At is that time.
	Facts facts.Facts
	At    time.Time
}

// After this long, the earlier text is likelier to be a stale file than an undo.
const takeBackWindow = time.Hour

func (r *Replaced) canBeRestoredBy(write Write, now time.Time) bool {
	return r != nil && write.Operation() == "UPDATE" && now.Sub(r.At) <= takeBackWindow
}

// isRestoredBy reports whether a write takes the last edit back, to a version that no rule denied at the time.
func (r *Replaced) isRestoredBy(policy Policy, write Write, now time.Time) bool {
	if !r.canBeRestoredBy(write, now) || !r.Object.Equal(write.Proposed) {
		return false
	}
	return !newEvaluation(policy, r.Facts, r.At).runOn(Write{Proposed: r.Object}).Denies()
}

// unseenAt returns the time of an edit that a write may take back although the earlier version is unknown, or zero.
func (r *Replaced) unseenAt(write Write, now time.Time) time.Time {
	if !r.canBeRestoredBy(write, now) || r.Object != nil {
		return time.Time{}
	}
	return r.At
}
