package serving

import (
	"fmt"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	contestWindow = 10 * time.Minute
	contestLimit  = 2
)

var certContested = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-cert-contested",
		Levels:  []rule.Level{rule.Deny},
		Summary: "A person or a tool replaces the key pair, after servers replaced two of its key pairs in 10 minutes.",
		Doc: `Servers replace any certificate that lacks one of their SANs or is due for renewal. An issuer that then puts its
own back makes the two take turns without end. A certificate of your own needs the annotation
listener.cattle.io/static=true: servers then leave it alone, and renewing it is up to you.`,
	},
	Change: func(stored, proposed *Secret, env rule.Env) []rule.Finding {
		if !env.WriterIsNoServer() || stored.SamePair(proposed) || stored.static || proposed.static || !stored.usableAt(env.Now) {
			return nil
		}
		replaced := env.History.Takeovers(env.Writer, env.Now.Add(-contestWindow))
		if replaced < contestLimit || isRepair(stored, proposed, env) {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Deny, Field: certificateField, Value: env.Writer,
			Problem: fmt.Sprintf("%s replaces the key pair, but servers replaced %d of its key pairs in the last 10 minutes "+
				"and would do so again.",
				describeWriter(env), replaced),
			Plans: remedy.FirstOf(remedy.Static),
		}}
	},
}
