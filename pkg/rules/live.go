package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/probe"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/pkg/rules/serving"
)

// Sighting is one stored version of a serving Secret, and how long after the first it was seen.
type Sighting struct {
	Object *Object
	After  time.Duration
}

// EvaluateSightings looks for a loop in the versions that a serving Secret went through in a stretch of time.
func EvaluateSightings(policy Policy, sightings []Sighting, length time.Duration, facts rule.Facts, now time.Time) Results {
	e, observation := newEvaluation(policy, facts, now), &serving.Observation{Length: length}
	for _, sighting := range sightings {
		e.object.Name = sighting.Object.Name
		observation.Versions = append(observation.Versions, serving.Version{Secret: sighting.Object.secret, After: sighting.After})
	}
	return run(e, loopRules, nil, observation)
}

// EvaluateProbe judges what came of a dry-run write to a guarded object.
func EvaluateProbe(policy Policy, name string, outcome *probe.Outcome) Results {
	e := newEvaluation(policy, rule.Facts{}, time.Time{})
	e.object.Name = name
	return run(e, probeRules, nil, outcome)
}

// EvaluateAbsence judges a cluster that has no kubeadm-config. Only one that kubeadm made needs it.
func EvaluateAbsence(policy Policy, facts rule.Facts) Results {
	e, found := newEvaluation(policy, facts, time.Time{}), kubeadm.Absent(facts)
	if len(found) == 0 || policy.Rules[kubeadm.RemovedRule] == rule.Off {
		return nil
	}
	e.object.Name = KubeadmConfig
	return e.decide(ruleFindings{id: kubeadm.RemovedRule, findings: found})
}

// ServingNames lists the names on a serving Secret. whyNotPrune is empty if the unneeded ones can be removed now.
func ServingNames(policy Policy, secret *Object, facts rule.Facts) (names []serving.Name, whyNotPrune string) {
	return secret.secret.Names(newEvaluation(policy, facts, time.Time{}).env)
}

// Remember takes a stored version of a serving Secret into its history. before is the version that it
// replaced, or nil if that is unknown. Never pass a proposed object: an admitted write can still lose a race.
func Remember(history *rule.History, before, after *Object, now time.Time) {
	var replaced *serving.Secret
	if before != nil {
		replaced = before.secret
	}
	if after.secret != nil {
		serving.Remember(history, replaced, after.secret, now)
	}
}
