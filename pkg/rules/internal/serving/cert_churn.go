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
		Summary: "The same names and key are signed again, after 5 such certificates in a minute, one of them this writer's.",
		Doc: `A server that is never satisfied with the Secret re-signs on every event, its own included. The causes are a
wildcard that an older server cannot record, an invalid name, and a lifetime shorter than the renewal window:
120 days from 1.30.13, 1.31.9, 1.32.5 and 1.33.1, and 90 before.

Such a server adopts a certificate only through a write of its own, so the rule must not starve it. The count is
per set of names and key; each writer's first write under each issuer passes; a writer that paused for 5 s gets
one more per minute; and a renewal always passes. Where nothing tells the writers apart, because the Secret has no
managedFields or a server's field manager has no @node, the rule only warns. It needs the history that the webhook keeps, so check and scan never report it.`,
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
			Problem: fmt.Sprintf("%s signs the same names and key again, after at least %d such certificates in a minute.%s",
				describeWriter(env), len(recent), versionNote(env.Facts)) + cause.says,
			Plans: cause.plans,
		}}
	},
}

func isResigning(stored, proposed *Secret) bool {
	return stored.loads() && proposed.loads() && !stored.static && !proposed.static &&
		stored.signing.Content == proposed.signing.Content && stored.signing.Certificate != proposed.signing.Certificate
}

// hasTurn reports whether this is the writer's first write under the issuer, or its one extra after a pause.
// The extra is read from what was stored, so that replicas agree on whether it is spent.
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
