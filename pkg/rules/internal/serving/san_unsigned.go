package serving

import (
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var sanUnsigned = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-san-unsigned",
		Levels:  []rule.Level{rule.Warn},
		Summary: "An annotation lists a SAN that the certificate lacks.",
		Doc: `Servers believe the annotation, so they do not sign for that SAN, and clients that use it fail. Once the annotation
is gone, a server that needs the SAN signs for it.`,
	},
	State: func(secret *Secret, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, name := range secret.names {
			if secret.certificate != nil && !secret.certificate.names.covers(name) && !secret.invalid(name) {
				findings = append(findings, rule.Finding{
					Level: rule.Warn, Field: namesField, Value: name,
					Problem: text.Show(name) + " is listed but not in the certificate, so clients that use it fail.",
					Plans:   remedy.FirstOf(remedy.RemoveName),
				})
			}
		}
		return findings
	},
}
