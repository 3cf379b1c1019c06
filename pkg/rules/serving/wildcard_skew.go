package serving

import (
	"slices"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var wildcardSkew = rule.Rule[*Secret]{
	Info: rule.Info{
		ID:      "serving-wildcard-skew",
		Levels:  []rule.Level{rule.Warn},
		Summary: "It holds a wildcard while the servers' versions differ.",
		Doc: `Servers with dynamiclistener v0.7.5 or older cannot record a wildcard and re-sign on every event, which
serving-cert-churn then stops. A patch release can be enough to change the library.`,
	},
	State: func(secret *Secret, env rule.Env) []rule.Finding {
		i := slices.IndexFunc(secret.names, isWildcard)
		if i < 0 || mixedVersions(env.Facts) == "" {
			return nil
		}
		return []rule.Finding{{
			Level: rule.Warn, Field: namesField, Value: secret.names[i],
			Message: "The wildcard " + text.Show(secret.names[i]) + " can make older servers re-sign without end." +
				versionNote(env.Facts) + " Bring all to one version.",
		}}
	},
}
