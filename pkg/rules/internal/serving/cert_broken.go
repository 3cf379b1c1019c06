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
		Summary: "The certificate or key cannot be parsed, they do not match, or a certificate that has expired or is not valid yet replaces a valid one.",
		Doc: `Every server takes its pair from this Secret, so a broken one can stop all TLS handshakes at once, including
those needed to repair it. The usual causes are a second base64 encoding, swapped fields, an old backup, and a
server whose clock is ahead. A certificate counts as not valid yet if that is 10 minutes or more away. Once stored, it warns.`,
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
			Problem: secret.fault + ", so the servers could not complete a TLS handshake.", Plans: remedy.FirstOf(remedy.MatchingPair),
		}}
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !stored.usableAt(env.Now) || !proposed.loads() || proposed.usableAt(env.Now) {
			return nil
		}
		if restoresTrust(stored, proposed, env) {
			return nil
		}
		fault, step := "expired on "+date(proposed.certificate.notAfter)+", which clients would refuse.", remedy.Step(remedy.Keep{What: "the stored one"})
		if proposed.isPremature(env.Now) {
			fault, step = describePremature(proposed), remedy.CheckTheClock
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Certificate[:]),
			Problem: describeWriter(env) + " replaces a valid certificate with one that " + fault, Plans: remedy.FirstOf(step),
		}}
	},
}

func describePremature(secret *Secret) string {
	return "is not valid before " + secret.certificate.notBefore.UTC().Format(time.RFC3339) +
		", so clients refuse it until then."
}
