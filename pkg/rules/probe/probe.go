// Package probe holds the rule of `certlatch scan --probe`, which sends a dry-run write that must draw a finding.
package probe

import (
	"regexp"
	"slices"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Outcome is what came of one such write.
type Outcome struct {
	// Replies are the API server's warnings and its error.
	Replies []string
	// Suspect is a sentence on why the webhook may be out of reach, from what the cluster shows.
	Suspect string
}

// Rules returns the one rule.
func Rules() []rule.Rule[*Outcome] { return rule.WithMessages(webhookNotAnswering) }

// Each of the webhook's findings, denied or not, has its rule's ID in brackets.
var ourFinding = regexp.MustCompile(`\[(config|serving)-[a-z-]+\] `)

// Answered reports whether the webhook had its say.
func (o *Outcome) Answered() bool { return slices.ContainsFunc(o.Replies, ourFinding.MatchString) }

var webhookNotAnswering = rule.Rule[*Outcome]{
	Info: rule.Info{
		ID:      "webhook-not-answering",
		Levels:  []rule.Level{rule.Deny},
		Summary: "scan --probe sent a dry-run write that must draw a finding, and none came.",
		Doc: `A webhook that fails open looks just like one with nothing to say. The probe tells them apart, in either mode, and
stores nothing. It needs the right to patch the guarded object. The usual causes are no ready pod, a caBundle that does
not match the pods' certificate, a network policy, and a forgotten bypass label.`,
	},
	State: func(outcome *Outcome, _ rule.Env) []rule.Finding {
		if outcome.Answered() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "webhook",
			Problem: "A faulty dry-run write drew no finding, so certlatch is not judging this object.", Advice: outcome.Suspect,
		}}
	},
}
