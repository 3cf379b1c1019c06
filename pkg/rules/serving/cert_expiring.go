package serving

import (
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var certExpiring = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-expiring",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The certificate expires within 30 days, or has expired.",
		Doc:     `Servers renew 90 or 120 days ahead, so renewal is failing, the lifetime is very short, or the certificate is static.`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		if secret.certificate == nil || secret.certificate.notAfter.After(env.Now.Add(rule.ExpiryNotice)) {
			return nil
		}
		tense, fix := "expires", "Restart a server to renew it, and read its log if that fails."
		if secret.certificate.notAfter.Before(env.Now) {
			tense = "expired"
		}
		if secret.static {
			fix = "It is static, so no server renews it: replace it."
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: certificateField, Value: date(secret.certificate.notAfter),
			Message: "The certificate " + tense + " on " + date(secret.certificate.notAfter) + ". " + fix,
		}}
	},
}
