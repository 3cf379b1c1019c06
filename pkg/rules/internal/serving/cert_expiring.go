package serving

import (
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var certExpiring = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-expiring",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The certificate expires within 30 days, or has expired.",
		Doc: `A server renews its certificates when it starts, 90 or 120 days ahead. So renewal is failing, the lifetime is very
short, or the certificate is static and yours to replace. Do not restart all servers at once. An expired one is a
denial in scan, but only a warning in a write, because a server writes its cached copy before it renews it.

- k3s, Client and Server Certificates: https://docs.k3s.io/cli/certificate#client-and-server-certificates
- RKE2, Client and Server Certificates: https://docs.rke2.io/security/certificates#client-and-server-certificates`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		if secret.certificate == nil || secret.certificate.notAfter.After(env.Now.Add(rule.ExpiryNotice)) {
			return nil
		}
		level, tense, fix := rule.Warn, "expires", remedy.Renewal
		if secret.certificate.notAfter.Before(env.Now) {
			tense = "expired"
			if env.Inspecting {
				level = rule.Deny
			}
		}
		if secret.static {
			fix = remedy.Static
		}
		return []rule.Finding{{
			Level: level, Field: certificateField, Value: date(secret.certificate.notAfter),
			Problem: "The certificate " + tense + " on " + date(secret.certificate.notAfter) + ".", Plans: remedy.FirstOf(fix),
		}}
	},
}
