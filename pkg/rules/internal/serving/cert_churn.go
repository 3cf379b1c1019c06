package serving

import (
	"fmt"
	"strings"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	churnWindow = time.Minute
	churnLimit  = 5
	// A looping server tries again within its watch lag. One that pauses for longer has another reason.
	churnPause = 5 * time.Second
)

var certChurn = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-churn",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The same SANs and key are signed again, after 5 such certificates in a minute, one of them this writer's.",
		Doc: `A server that is never satisfied with the Secret re-signs on every event. The causes are a wildcard that an older
server cannot record, an invalid SAN, and a lifetime shorter than the renewal window of 90 or 120 days.

Such a server adopts a certificate only through a write of its own. So each writer's first write under each
issuer passes, a writer that paused for 5 s gets one more per minute, and a renewal always passes. Where
managedFields does not tell the writers apart, the rule only warns. The Event names the likely cause:

    kubectl -n kube-system get events --field-selector source=certlatch`,
		AgainstServers: true, Alert: rule.OnChurn,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !isResigning(stored, proposed) || isRenewal(stored, proposed, env.Now) {
			return nil
		}
		recent := env.History.Since(env.Now.Add(-churnWindow), proposed.signing.Content)
		if len(recent) < churnLimit || hasTurn(recent, proposed.signing.Issuer, env) {
			return nil
		}
		if stored.isPremature(env.Now) && proposed.usableAt(env.Now) || isRepair(stored, proposed, env) {
			return nil
		}
		level := rule.Deny
		if env.Writer == "" || rule.IsServer(env.Writer) && !strings.Contains(env.Writer, "@") {
			level = rule.Warn
		}
		cause := resigningCause(proposed, env)
		return []rule.Finding{{
			Level: level, Field: certificateField, Value: proposed.joinedNames(),
			Problem: fmt.Sprintf("%s signs the same SANs and key again, after at least %d such certificates in a minute.%s",
				describeWriter(env), len(recent), versionNote(env.Facts)) + cause.says,
			Plans: cause.plans,
		}}
	},
}

func isResigning(stored, proposed *Secret) bool {
	return stored.loads() && proposed.loads() && !stored.static && !proposed.static &&
		stored.signing.Content == proposed.signing.Content && stored.signing.Certificate != proposed.signing.Certificate
}

// hasTurn reports whether this is the writer's first write under the issuer, or the one more that it gets after
// a pause. Whether it has used that is read from what was stored, so that replicas agree.
func hasTurn(recent []facts.Stored, issuer facts.Digest, env rule.Env) bool {
	var last time.Time
	var spentExtra bool
	for i, stored := range recent {
		if stored.Writer == env.Writer && stored.Issuer == issuer {
			spentExtra = spentExtra || i >= churnLimit && !last.IsZero() && stored.At.Sub(last) >= churnPause
			last = stored.At
		}
	}
	paused := env.Now.Sub(last) >= churnPause && env.Now.Sub(env.History.LastRefusal(env.Writer)) >= churnPause
	return last.IsZero() || paused && !spentExtra
}
