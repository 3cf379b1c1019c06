package serving

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// cause is a kind of loop, and the sentence that says what to do about it.
type cause struct{ kind, cure string }

const unknownKind = "unknown"

// resigningCause says why servers are never satisfied with a Secret that loads.
func resigningCause(secret *Secret, env rule.Env) cause {
	var wildcard string
	for _, name := range secret.names {
		if secret.invalid(name) {
			return cause{"bad name", "The likely cause is the invalid name " + text.Show(name) + ": remove its annotation, as certlatch fix --apply does."}
		}
		if isWildcard(name) {
			wildcard = name
		}
	}

	window := longestWindow(env.Facts)
	isShort, isMixed := secret.expiresWithin(window, env.Now), mixedVersions(env.Facts) != ""
	isUncalledFor := len(env.Facts.Servers()) > 0 && neededNames(env).reasonFor(wildcard, env.Facts) == ""
	opening := "The likely cause is the wildcard " + text.Show(wildcard) + ", which older servers cannot record"
	switch {
	case wildcard != "" && isMixed:
		return cause{"version mismatch", opening + ": bring all servers to one version."}
	case isShort:
		return cause{"short lifetime", fmt.Sprintf(
			"The likely cause is a lifetime shorter than the %.0f-day renewal window: raise CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS.", window.Hours()/24)}
	case wildcard != "" && isUncalledFor:
		return cause{"bad name", opening + " and none is configured with: remove its annotation."}
	case wildcard != "":
		return cause{"version mismatch", opening + ": bring all servers to one version."}
	}
	return cause{unknownKind, "The servers' logs say why they re-sign."}
}
