// Package probe holds the rule of `certlatch scan --probe`, which sends a dry-run write that must draw a finding.
package probe

import (
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the one rule.
func Rules() []rule.Rule[*facts.Probe] { return []rule.Rule[*facts.Probe]{webhookNotAnswering} }

var webhookNotAnswering = rule.Rule[*facts.Probe]{
	Info: rule.Info{
		ID:      "webhook-not-answering",
		Levels:  []rule.Level{rule.Deny},
		Summary: "scan --probe sent a dry-run write that must draw a finding, and none came.",
		Doc: `A webhook that fails open looks just like one with nothing to say. The probe tells them apart, in either mode, and
stores nothing. It needs the right to patch the guarded object, and tries for a few seconds. The usual causes are no
ready pod, a caBundle that does not match the pods' certificate, a network policy, and a forgotten label
certlatch.io/bypass on kube-system. The API server's log says which.`,
	},
	State: func(outcome *facts.Probe, _ rule.Env) []rule.Finding {
		if outcome.Answered() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: "webhook",
			Problem: "A faulty dry-run write drew no finding, so certlatch is not judging this object. " + outcome.Suspect,
		}}
	},
}
