package agreement

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// dispute is where some servers refuse what others issue.
type dispute struct {
	// issuers and refusers are those of the first refusal, for the message.
	issuers, refusers []facts.Server
	// odd are at fault: those that disagree with a majority of all servers, or without one all that disagree. sound are the others.
	odd, sound []facts.Server
	// certain is true if both sides are known to have had their keys at the same time.
	certain bool
}

// findDispute compares groups of like nodes. It returns nil if every server accepts what the others issue.
func findDispute(groups [][]facts.Server, refuses func(refuser, issuer facts.Server) bool, env rule.Env) *dispute {
	var d dispute
	opponents := make([]int, len(groups))
	for i, issuers := range groups {
		for j, refusers := range groups {
			refused := i != j && refuses(refusers[0], issuers[0])
			if refused || i != j && refuses(issuers[0], refusers[0]) {
				opponents[i] += len(refusers)
			}
			if refused {
				// The smallest group comes last, and what it issues makes the clearest sentence.
				d.issuers, d.refusers = issuers, refusers
				d.certain = d.certain || hasLookedSince(refusers, issuers, 0, env.Now) && hasLookedSince(issuers, refusers, oneRound, env.Now)
			}
		}
	}
	if d.issuers == nil {
		return nil
	}
	var involved []facts.Server
	for i, group := range groups {
		if opponents[i] > 0 {
			involved = append(involved, group...)
		}
		if 2*opponents[i] > len(env.Facts.ControlPlane()) {
			d.odd = append(d.odd, group...)
		} else {
			d.sound = append(d.sound, group...)
		}
	}
	if d.odd == nil || d.sound == nil {
		d.odd, d.sound = involved, nil
	}
	return &d
}

const (
	// A running reporter looks every minute, so after this long it would have told of a change.
	timeToReport = 5 * time.Minute
	// Reports that do not say when their keys changed count as one look if they are this close.
	oneRound = time.Hour
)

// hasLookedSince is false while a rotation may simply not have reached the lookers' reports yet.
func hasLookedSince(lookers, others []facts.Server, slack time.Duration, now time.Time) bool {
	changed := now.Add(oneRound)
	for _, other := range others {
		keys := other.KeysAt(now)
		if keys == nil {
			return false
		}
		since := other.Report.KeysSince()
		if keys.Since.IsZero() {
			since = since.Add(-slack)
		}
		if since.Before(changed) {
			changed = since
		}
	}
	return slices.ContainsFunc(lookers, func(node facts.Server) bool {
		report, waited := node.Report, now.Sub(changed)
		if report == nil {
			return false
		}
		isLooking := report.IntervalSeconds > 0 && !report.OverdueAt(now) && !node.NotReady
		return !report.Time.Before(changed) || isLooking && waited >= timeToReport && waited.Seconds() > report.IntervalSeconds
	})
}

// finding is a denial if the dispute is certain. Otherwise it is a warning that asks for new reports.
func (d *dispute) finding(field, problem string, env rule.Env, note remedy.Note) rule.Finding {
	odd, named := namesOf(d.odd), namesOf(slices.Concat(d.issuers, d.refusers))
	if others := slices.DeleteFunc(slices.Clone(odd), func(name string) bool { return slices.Contains(named, name) }); len(others) > 0 {
		problem += " " + text.List(others) + text.ByCount(others, " differs", " differ") + " too."
	}
	finding := warning(field, odd, problem, note)
	if d.certain {
		finding.Level = rule.Deny
	} else {
		oldest := slices.MinFunc(slices.Concat(d.issuers, d.refusers), func(a, b facts.Server) int { return a.Report.Time.Compare(b.Report.Time) })
		finding.Problem += fmt.Sprintf(" But a key has changed since the report of %s, which is %s old.", text.Show(oldest.Name), duration.HumanDuration(max(env.Now.Sub(oldest.Report.Time), 0)))
		finding.Plans = []remedy.Plan{{remedy.Publish(named), note}}
	}
	finding.Problem += env.Facts.NoteOnDownNodes(slices.Concat(named, odd)...)
	return finding
}
