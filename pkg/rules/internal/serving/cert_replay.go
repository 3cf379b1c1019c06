package serving

import (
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
		Summary: "The write adds no SAN, and brings back a certificate that was stored earlier.",
		Doc: `A server writes every watch event back to the Secret. When events lag, each late one overwrites a newer
certificate and causes the next. Refusing the write costs the server nothing: the newer event is on its way.

The write passes if it repairs the stored certificate, undoes a restore, or if either one is static. A certificate
that chains to kube-root-ca.crt may always replace one that does not.

Two keys of one CA are also ordered by their dates, so a server whose clock is behind cannot rotate its key.
Compare the servers' clocks:

    date -u`,
		AgainstServers: true, Alert: rule.OnReplay,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !couldBeReplay(stored, proposed, env.Now) {
			return nil
		}
		wasStored := env.History.HeldBy(proposed.signing.Certificate, stored.signing.Revision)
		if !isEarlier(stored, proposed, wasStored, env) || isRepair(stored, proposed, env) {
			return nil
		}

		const bringsBack = " brings back a certificate that was already replaced"
		var problem string
		var advice remedy.Step
		switch {
		case !wasStored:
			problem = " brings another key, in a certificate that is dated before the stored one. " +
				"Either that key was retired, or it is new and that server's clock is behind."
			advice = remedy.CompareClocks
		case env.WriterIsNoServer():
			problem = bringsBack + ", as restoring a backup does. " +
				"The stored one is valid, and the earlier key may have been retired on purpose."
			advice = remedy.NotInRestores
		default:
			problem = bringsBack + ", which makes the servers overwrite each other without end." + versionNote(env.Facts)
			advice = remedy.ServerAdopts
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: hex.EncodeToString(proposed.signing.Certificate[:]),
			Problem: describeWriter(env) + problem, Plans: remedy.FirstOf(advice),
		}}
	},
}

// couldBeReplay reports whether a write replaces a usable certificate that servers manage, and adds no SAN.
func couldBeReplay(stored, proposed *Secret, now time.Time) bool {
	isNew := func(name string) bool { return !stored.Lists(name) }
	return proposed.loads() && stored.usableAt(now) && !stored.static && !proposed.static &&
		proposed.signing.Certificate != stored.signing.Certificate && !slices.ContainsFunc(proposed.names, isNew)
}

// isEarlier reports whether the proposed certificate is the older of the two.
// wasStored is true if the Secret has held it.
func isEarlier(stored, proposed *Secret, wasStored bool, env rule.Env) bool {
	sameKey, sameIssuer := stored.keySum == proposed.keySum, stored.signing.Issuer == proposed.signing.Issuer
	order := signingOrder(proposed.certificate, stored.certificate, env.Now)
	switch {
	case order < 0 && sameIssuer && !sameKey && rule.IsServer(env.Writer):
		// This still tells a retired key after a restart has emptied the history.
		return true
	case !wasStored:
		return false
	case !sameIssuer && trustIn(stored, env) != trusted:
		// The stored one may be the foreign one, so only a loop is a reason to keep it.
		return !env.WriterIsNoServer() && env.History.IssuerChanges(env.Now.Add(-churnWindow)) >= issuerChangesInALoop
	case isRepair(proposed, stored, env):
		// The stored one could always come back, so letting this one pass would keep a loop going.
		return true
	case order > 0 && (!sameKey || !sameIssuer):
		return false
	}
	// If the stored one has come back itself, as from a backup, those that first followed it are newer.
	return env.History.HeldBy(proposed.signing.Certificate, env.History.FirstRevision(stored.signing))
}

// A foreign Secret and its repair change the issuer twice, and a late watch event can repeat both.
const issuerChangesInALoop = 4
