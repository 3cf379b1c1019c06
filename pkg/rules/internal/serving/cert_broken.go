package serving

import (
	"encoding/hex"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var certBroken = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-broken",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The key pair does not load, or a certificate that has expired or is not valid yet replaces a valid one.",
		Doc: `Every server takes its key pair from this Secret, so a broken one can stop all TLS handshakes at once. The usual
causes are a second base64 encoding, swapped fields, an old backup, and a server whose clock is 10 minutes or more ahead.

- k3s, Rotating Client and Server Certificates: https://docs.k3s.io/cli/certificate#rotating-client-and-server-certificates
- RKE2, Rotating Client and Server Certificates Manually: https://docs.rke2.io/security/certificates#rotating-client-and-server-certificates-manually`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		if secret.loads() && secret.isPremature(env.Now) {
			return []rule.Finding{{
				Level: rule.Warn, Field: certificateField, Value: hex.EncodeToString(secret.signing.Certificate[:]),
				Problem: "The certificate " + describePremature(secret), Plans: remedy.FirstOf(remedy.CheckTheClock),
			}}
		}
		if secret.loads() {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: secret.faultyField, Value: hex.EncodeToString(secret.pairSum[:]),
			Problem: secret.fault + ", so the servers could not complete a TLS handshake.",
			Plans:   remedy.FirstOf(remedy.MatchingPair),
		}}
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !stored.usableAt(env.Now) || !proposed.loads() || proposed.usableAt(env.Now) {
			return nil
		}
		if restoresTrust(stored, proposed, env) {
			return nil
		}
		fault := "expired on " + date(proposed.certificate.notAfter) + ", which clients would refuse."
		var step remedy.Step = remedy.Keep{What: "the stored one"}
		if proposed.isPremature(env.Now) {
			fault, step = describePremature(proposed), remedy.CheckTheClock
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Certificate[:]),
			Problem: describeWriter(env) + " replaces a valid certificate with one that " + fault,
			Plans:   remedy.FirstOf(step),
		}}
	},
}

func describePremature(secret *Secret) string {
	return "is not valid before " + secret.certificate.notBefore.UTC().Format(time.RFC3339) +
		", so clients refuse it until then."
}
