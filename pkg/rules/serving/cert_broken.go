package serving

import (
	"encoding/hex"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var certBroken = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-broken",
		Levels:  []rule.Level{rule.Deny},
		Summary: "The certificate or key cannot be parsed, they do not match, or an expired certificate replaces a valid one.",
		Doc: `Every server takes its pair from this Secret, so a broken one can stop all TLS handshakes at once, including
those needed to repair it. The usual causes are a second base64 encoding, swapped fields and an old backup.`,
	},
	State: func(secret *Secret, _ rule.Env) []rule.Finding {
		if secret.loads() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: secret.faultyField, Value: hex.EncodeToString(secret.pairSum[:]),
			Message: secret.fault + ", so the servers could not complete a TLS handshake. Store a matching pair, encoded in base64 once.",
		}}
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !stored.usableAt(env.Now) || !proposed.loads() || proposed.usableAt(env.Now) {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Certificate[:]),
			Message: describeWriter(env) + " replaces a valid certificate with one that expired on " + date(proposed.certificate.notAfter) +
				", which clients would refuse. Keep the stored one.",
		}}
	},
}
