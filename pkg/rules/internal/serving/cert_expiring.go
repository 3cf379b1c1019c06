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
		Doc: `Servers renew 90 or 120 days ahead, so renewal is failing, the lifetime is very short, or the certificate is static.

A stored certificate that has expired is a denial in scan, because clients refuse it. In a write it is only a warning, because a server
that starts writes its cached copy before it renews it.`,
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
