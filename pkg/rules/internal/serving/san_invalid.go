package serving

import (
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var sanInvalid = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-san-invalid",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The Secret lists a SAN that a server cannot record, such as a URL, or a wildcard that the certificate lacks.",
		Doc: `A server looks each SAN up under an annotation key that it derives from it. If it cannot, it signs again on every
event, dozens of times a second. certlatch fix removes the annotation. Add SANs with --tls-san, not by hand.

The rule only warns about a static certificate, and about a server that creates a deleted Secret from its cache.`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		level := rule.Deny
		if rule.IsServer(env.Writer) && env.Creating || secret.static {
			level = rule.Warn
		}
		consequence := " would re-sign without end."
		if secret.static {
			consequence = " would re-sign without end if the certificate were not static."
		}
		var findings []rule.Finding
		for _, name := range secret.names {
			if !secret.invalid(name) {
				continue
			}
			fault := " is not a host name or address, so servers"
			if recordable(name) {
				fault = " is a wildcard that the certificate does not hold, so older servers"
			}
			findings = append(findings, rule.Finding{
				Level: level, Field: namesField, Value: name, FormerValue: text.AsFormerlyRead(name),
				Problem: text.Show(name) + fault + consequence,
				Plans:   remedy.FirstOf(remedy.RepairName{Name: name}),
			})
		}
		return findings
	},
}
