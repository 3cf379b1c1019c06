package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// Replaced is the version of kubeadm-config that the last edit replaced.
type Replaced struct {
	Object *Object
	// Facts are what was known when it was replaced, and At is that time.
	Facts facts.Facts
	At    time.Time
}

// After this long, the earlier text is likelier to be a stale file than an undo.
const takeBackWindow = time.Hour

// isRestoredBy reports whether a write takes the last edit back, to a version that no rule denied at the time.
func (r *Replaced) isRestoredBy(policy Policy, write Write, now time.Time) bool {
	if r == nil || write.Stored == nil || now.Sub(r.At) > takeBackWindow || !r.Object.Equal(write.Proposed) {
		return false
	}
	return !newEvaluation(policy, r.Facts, r.At).runOn(Write{Proposed: r.Object}).Denies()
}
