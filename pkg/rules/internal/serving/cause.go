package serving

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// cause is a kind of loop, and what to do about it. says is a sentence with a space in front, or empty.
type cause struct {
	kind, says string
	plans      []remedy.Plan
}

const unknownKind = "unknown"

// resigningCause says why servers are never satisfied with a Secret that loads.
func resigningCause(secret *Secret, env rule.Env) cause {
	var wildcard string
	for _, name := range secret.names {
		if secret.invalid(name) {
			says := " The likely cause is the invalid SAN " + text.Show(name) + "."
			return cause{"bad name", says, remedy.FirstOf(remedy.RemoveName)}
		}
		if isWildcard(name) {
			wildcard = name
		}
	}

	window := longestWindow(env.Facts)
	isShort, isMixed := secret.expiresWithin(window, env.Now), mixedVersions(env.Facts) != ""
	isUnneeded := len(env.Facts.Servers()) > 0 && neededNames(env).reasonFor(wildcard, env.Facts) == ""
	opening := " The likely cause is the wildcard " + text.Show(wildcard) + ", which older servers cannot record"
	switch {
	case wildcard != "" && isMixed:
		return cause{"version mismatch", opening + ".", remedy.FirstOf(remedy.OneVersion)}
	case isShort:
		says := fmt.Sprintf(" The likely cause is a lifetime shorter than the %.0f-day renewal window.", window.Hours()/24)
		return cause{"short lifetime", says, remedy.FirstOf(remedy.LongerLifetime)}
	case wildcard != "" && isUnneeded:
		return cause{"bad name", opening + " and none is configured with.", remedy.FirstOf(remedy.RemoveName)}
	case wildcard != "":
		return cause{"version mismatch", opening + ".", remedy.FirstOf(remedy.OneVersion)}
	}
	return cause{unknownKind, "", remedy.FirstOf(remedy.CheckTheLogs)}
}
