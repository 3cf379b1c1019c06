package serving

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var sanMissing = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-san-missing",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The certificate lacks a built-in name, a plain --tls-san, a server's --server, or one of serving.requiredNames.",
		Doc: `Clients that use such a name fail, and a server cannot join through it. SANs come from each server's --tls-san.
They are rightly absent for a moment while a server joins, so a write is judged only if the certificate is static.

    certlatch scan --names`,
		Needs: []facts.Evidence{facts.Nodes},
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		if secret.certificate == nil || !env.Inspecting && !secret.static {
			return nil
		}
		var findings []rule.Finding
		needed := neededNames(env)
		for _, name := range slices.Sorted(maps.Keys(needed)) {
			need := needed[name]
			// serving-san-unsigned covers a name that is listed, and serving-wildcard-skew a wildcard.
			if !need.mustBeSigned || secret.certificate.names.covers(name) || secret.Lists(name) {
				continue
			}
			fix, more := remedy.Names, ""
			if secret.static {
				fix = remedy.Static
			} else if !recordable(name) {
				more = " Servers take only a host name or an address, without a scheme or a path."
			}
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: certificateField, Value: name, Consequence: need.consequence,
				Problem: "The certificate lacks " + text.Show(name) + ", but " + need.reason + "." + more,
				Plans:   remedy.FirstOf(fix),
			})
		}
		return findings
	},
}
