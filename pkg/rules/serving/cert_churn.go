package serving

import (
	"fmt"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	churnWindow = time.Minute
	churnLimit  = 5
	// A looping server tries again within its watch lag. One that pauses for longer has another reason.
	churnPause = 5 * time.Second
	// Servers re-sign a certificate that expires within this time.
	renewalWindow = 90 * 24 * time.Hour
)

var certChurn = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-churn",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The same names and key are signed again, after 5 such certificates in a minute, one of them this writer's.",
		Doc: `A server that is never satisfied with the Secret re-signs on every event, its own included. The causes are a
wildcard that an older server cannot record, an invalid name, and a lifetime shorter than the 90-day renewal window.

Such a server adopts a certificate only through a write of its own, so the rule must not starve it. The count is
per set of names and key; each writer's first write under each issuer passes; a writer that paused for 5 s gets
one more per minute; and a renewal always passes. Where the Secret has no managedFields to tell the writers apart,
the rule only warns. It needs the history that the webhook keeps, so check and scan never report it.`,
	},
	AgainstServers: true,
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !isResigning(stored, proposed) || inRenewalWindow(stored, env.Now) && !inRenewalWindow(proposed, env.Now) {
			return nil
		}
		recent := env.History.Since(env.Now.Add(-churnWindow), proposed.signing.Content)
		if len(recent) < churnLimit || hasTurn(recent, proposed.signing.Issuer, env) {
			return nil
		}
		level := rule.Deny
		if env.Writer == "" {
			level = rule.Warn
		}
		return []rule.Finding{{
			Level: level, Field: certificateField, Value: proposed.joinedNames(),
			Message: fmt.Sprintf("%s signs the same names and key again, after at least %d such certificates in a minute. %s%s",
				describeWriter(env), len(recent), churnCause(proposed, env), versionNote(env.Facts)),
		}}
	},
}

func isResigning(stored, proposed *Secret) bool {
	return stored.loads() && proposed.loads() && !stored.static && !proposed.static &&
		stored.signing.Content == proposed.signing.Content && stored.signing.Certificate != proposed.signing.Certificate
}

func inRenewalWindow(secret *Secret, now time.Time) bool {
	return secret.certificate.notAfter.Before(now.Add(renewalWindow))
}

// hasTurn reports whether this is the writer's first write under the issuer, or its one extra after a pause.
// The extra is read from what was stored, so that replicas agree on whether it is spent.
func hasTurn(recent []rule.Stored, issuer rule.Digest, env rule.Env) bool {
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

func churnCause(secret *Secret, env rule.Env) string {
	var wildcard string
	for _, name := range secret.names {
		if secret.invalid(name) {
			return "The likely cause is the invalid name " + text.Show(name) + ": remove its annotation."
		}
		if isWildcard(name) {
			wildcard = name
		}
	}
	short := inRenewalWindow(secret, env.Now)
	switch {
	case wildcard != "" && (!short || mixedVersions(env.Facts) != ""):
		return "The likely cause is the wildcard " + text.Show(wildcard) + ", which older servers cannot record: bring all servers to one version."
	case short:
		return "The likely cause is a lifetime shorter than the 90-day renewal window: raise CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS."
	}
	return "The servers' logs say why they re-sign."
}
