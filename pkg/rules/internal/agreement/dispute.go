package agreement

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// dispute is where some servers refuse what others issue.
type dispute struct {
	// issuers and refusers are those of the first refusal, for the message.
	issuers, refusers []facts.Server
	// odd are at fault: those that disagree with a majority, or without one all that disagree.
	odd []facts.Server
	// sound is a node of the majority, or empty.
	sound string
	// certain is true if a refusing node has looked since an issuing one changed.
	certain bool
}

// findDispute compares groups of like nodes. It returns nil if every server accepts what the others issue.
func findDispute(groups [][]facts.Server, refuses func(refuser, issuer facts.Server) bool, now time.Time) *dispute {
	var d *dispute
	opponents := make([]int, len(groups))
	for i, issuers := range groups {
		for j, refusers := range groups {
			if i == j {
				continue
			}
			refused := refuses(refusers[0], issuers[0])
			if refused || refuses(issuers[0], refusers[0]) {
				opponents[i] += len(refusers)
			}
			if !refused {
				continue
			}
			if d == nil {
				d = &dispute{}
			}
			// The smallest group comes last, and what it issues makes the clearest sentence.
			d.issuers, d.refusers = issuers, refusers
			d.certain = d.certain || hasLookedSince(refusers, issuers, now)
		}
	}
	if d != nil {
		d.blame(groups, opponents)
	}
	return d
}

func (d *dispute) blame(groups [][]facts.Server, opponents []int) {
	total := len(slices.Concat(groups...))
	var involved []facts.Server
	for i, group := range groups {
		if opponents[i] > 0 {
			involved = append(involved, group...)
		}
		if 2*opponents[i] > total {
			d.odd = append(d.odd, group...)
		} else if d.sound == "" {
			d.sound = group[0].Name
		}
	}
	if len(d.odd) == 0 || d.sound == "" {
		d.odd, d.sound = involved, ""
	}
}

// A running reporter looks every minute, so after this long it would have told of a change.
const timeToReport = 5 * time.Minute

// hasLookedSince is false while a rotation may simply not have reached the refusing nodes' reports yet.
func hasLookedSince(refusers, issuers []facts.Server, now time.Time) bool {
	changed := slices.MinFunc(issuers, func(a, b facts.Server) int { return a.Report.Time.Compare(b.Report.Time) }).Report.Time
	return slices.ContainsFunc(refusers, func(node facts.Server) bool {
		report := node.Report
		isLooking := report.IntervalSeconds > 0 && !report.OverdueAt(now) && !node.NotReady
		waited := now.Sub(changed)
		return !report.Time.Before(changed) || isLooking && waited >= timeToReport && waited.Seconds() > report.IntervalSeconds
	})
}
