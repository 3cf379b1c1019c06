package serving

import (
	"encoding/hex"
	"slices"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var certReplay = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-replay",
		Levels:  []rule.Level{rule.Deny},
		Summary: "The write adds no name and brings back a certificate that was stored earlier.",
		Doc: `A server writes every watch event back to the Secret. When events lag, each late one overwrites a newer
certificate and causes the next. Refusing the write costs the server nothing: the newer event is on its way.

The write passes if the stored certificate is broken or expired, or if either one is static. It also passes
if a restore of etcd undid that certificate, which is then the newer one. The rule needs
the history that the webhook keeps, so check and scan never report it.`,
		AgainstServers: true, Alert: rule.OnReplay,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		returning := proposed.signing.Certificate
		if !proposed.loads() || !stored.usableAt(env.Now) || stored.static || proposed.static ||
			returning == stored.signing.Certificate || !env.History.HeldBy(returning, stored.signing.Revision) ||
			slices.ContainsFunc(proposed.names, func(name string) bool { return !stored.lists(name) }) {
			return nil
		}
		consequence := ", which makes the servers overwrite each other without end." + versionNote(env.Facts)
		advice := "A server needs no help: it adopts the stored one when its watch catches up."
		if env.WriterIsNoServer() {
			consequence = ", as restoring a backup does. The stored one is valid, and the earlier key may have been retired on purpose."
			advice = "Leave this Secret out of restores."
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(returning[:]),
			Problem: describeWriter(env) + " brings back a certificate that was already replaced" + consequence, Advice: advice,
		}}
	},
}
