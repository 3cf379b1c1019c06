package serving

import (
	"cmp"
	"encoding/hex"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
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
if a restore of etcd undid that certificate, which is then the newer one. The history of what was stored
is lost when all pods restart, so two keys of one CA are also ordered by when they were signed. The earlier key is refused to a server,
and the later one may always come back. Only the webhook can report this rule.`,
		AgainstServers: true, Alert: rule.OnReplay,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		returning := proposed.signing.Certificate
		if !proposed.loads() || !stored.usableAt(env.Now) || stored.static || proposed.static ||
			returning == stored.signing.Certificate || !isEarlier(stored, proposed, env) ||
			slices.ContainsFunc(proposed.names, func(name string) bool { return !stored.Lists(name) }) {
			return nil
		}
		consequence := ", which makes the servers overwrite each other without end." + versionNote(env.Facts)
		advice := remedy.ServerAdopts
		if env.WriterIsNoServer() {
			consequence = ", as restoring a backup does. The stored one is valid, and the earlier key may have been retired on purpose."
			advice = remedy.NotInRestores
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(returning[:]),
			Problem: describeWriter(env) + " brings back a certificate that was already replaced" + consequence, Plans: remedy.FirstOf(advice),
		}}
	},
}

// isEarlier goes by the dates where a server brings another key and they tell, and otherwise by the history.
func isEarlier(stored, proposed *Secret, env rule.Env) bool {
	if stored.keySum != proposed.keySum && stored.signing.Issuer == proposed.signing.Issuer && rule.IsServer(env.Writer) {
		if order := signingOrder(proposed.certificate, stored.certificate, env.Now); order != 0 {
			return order < 0
		}
	}
	return env.History.HeldBy(proposed.signing.Certificate, stored.signing.Revision)
}

const (
	day = 24 * time.Hour
	// Newer libraries start a certificate this long before they sign it, and count its lifetime from there.
	backdating = time.Hour
)

// signingOrder is negative if a was signed before b, positive if after, and zero if their dates do not tell.
// Older libraries start a certificate with its CA, and count its lifetime from the moment of signing.
func signingOrder(a, b *certificate, now time.Time) int {
	isBackdated := func(c *certificate) bool { return c.notAfter.Sub(c.notBefore)%day == 0 }
	end := func(c *certificate) time.Time {
		if isBackdated(c) {
			return c.notAfter.Add(backdating)
		}
		return c.notAfter
	}
	switch apart := end(a).Sub(end(b)); {
	case isBackdated(a) && a.startsWithCA, isBackdated(b) && b.startsWithCA:
		// The CA was too young to backdate from.
		return 0
	case isBackdated(a) && isBackdated(b):
		return a.notBefore.Compare(b.notBefore)
	case apart.Abs() < day/2:
		return cmp.Compare(apart, 0)
	case apart < 0 && (end(a).Sub(now)-end(a).Sub(now).Round(day)).Abs() > clockTolerance:
		// It would end on a whole day from now if it had just been signed, with a shorter lifetime.
		return -1
	}
	return 0
}
