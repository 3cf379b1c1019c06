package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
)

// NamePrefix starts the key of each annotation that holds a name.
const NamePrefix = serving.NamePrefix

// RequiredByPolicy is the need of a name that only serving.requiredNames calls for.
const RequiredByPolicy = serving.RequiredByPolicy

// ServingNames lists the names on a serving Secret. whyNotPrune is empty if the unneeded ones can be removed now.
func ServingNames(policy Policy, secret *Object, known facts.Facts) (names []serving.Name, whyNotPrune string) {
	return secret.secret.Names(newEvaluation(policy, known, time.Time{}).env)
}

// Remember takes a stored version of a serving Secret into its history. before is the version that it
// replaced, or nil if that is unknown. Never pass a proposed object: an admitted write can still lose a race.
func Remember(history *facts.History, before, after *Object, now time.Time) {
	var replaced *serving.Secret
	if before != nil {
		replaced = before.secret
	}
	if after.secret != nil {
		serving.Remember(history, replaced, after.secret, now)
	}
}
