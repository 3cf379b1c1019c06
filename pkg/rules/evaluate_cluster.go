package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// ClusterState is all that is known of a cluster at one time.
type ClusterState struct {
	Facts facts.Facts
	// Objects are the guarded objects that are stored.
	Objects []*Object
	// LacksKubeadmConfig is true if that ConfigMap is known not to exist.
	LacksKubeadmConfig bool
	// UpgradeTo is a minor from Target, or zero. With it, kubeadm-config is also judged as the upgrade to that release would meet it.
	UpgradeTo uint

	// The rest takes more than reading the cluster once, and may be left out.
	Observations []Observation
	// Probes are the dry-run writes that were sent, by the object's name.
	Probes map[string]*facts.Probe
}

// Observation is the versions that a serving Secret went through in a stretch of time.
type Observation struct {
	Sightings []Sighting
	Length    time.Duration
}

// Sighting is one stored version of a serving Secret, and how long after the first it was seen.
type Sighting struct {
	Object *Object
	After  time.Duration
}

// Assessment is the results on a cluster or a node, and what could not be judged there.
type Assessment struct {
	Results    Results
	NotChecked []rule.NotChecked
}

// ClusterRef is the Object of a result that compares servers.
func ClusterRef() Ref { return Ref{Name: "cluster"} }

// EvaluateCluster judges all that a cluster stores, lacks and reports, and honours the objects' overrides.
// The policy's mode plays no part. A running loop comes first, because it is what the operator came for.
func EvaluateCluster(policy Policy, state ClusterState, now time.Time) Assessment {
	policy.Mode = Enforce
	on := func(object Ref) *evaluation {
		e := newEvaluation(policy, state.Facts, now)
		e.object, e.env.Inspecting, e.env.UpgradeTo = object, true, state.UpgradeTo
		return e
	}
	stored := state.Find(KubeadmConfig)

	var results Results
	for _, observation := range state.Observations {
		name, versions := observation.versions()
		results = append(results, run(on(Ref{Name: name}), loopRules, nil, versions)...)
	}
	for _, object := range state.Objects {
		e := on(object.Ref)
		today := e.runOn(Write{Proposed: object})
		results = append(results, today.withUpgrade(e.metByUpgrade(object.config(), state.UpgradeTo))...)
	}
	if state.LacksKubeadmConfig {
		results = append(results, run(on(Ref{Name: KubeadmConfig}), kubeadmRules, nil, nil)...)
	}
	onStored := results.On(Ref{KindConfigMap, KubeadmConfig})
	for _, server := range state.Facts.ControlPlane() {
		e := on(NodeRef(server.Name))
		results = append(results, e.observed(server, stored, e.reported(server, stored, onStored))...)
	}
	compared := &agreement.Cluster{Config: stored.config()}
	results = append(results, run(on(ClusterRef()), slices.Concat(agreementRules, agreement.OnTheTarget(), agreement.OnK3s()), nil, compared)...)
	for _, name := range slices.Sorted(maps.Keys(state.Probes)) {
		results = append(results, run(on(Ref{Name: name}), probeRules, nil, state.Probes[name])...)
	}

	notChecked := append(agreement.NotChecked(state.Facts, now), lackingEvidence(policy, state.Facts, stored != nil)...)
	if stored != nil || state.LacksKubeadmConfig && state.Facts.MadeByKubeadm() {
		notChecked = append(gapsInReports(state.Facts, stored, now), notChecked...)
	}
	for _, object := range state.Objects {
		if object.secret != nil {
			notChecked = append(notChecked, object.secret.NotChecked(object.Name)...)
		}
	}
	return Assessment{results.planned(state.Facts, now), append(notChecked, stored.ReleaseNotChecked(state.UpgradeTo)...)}
}

// Find returns a guarded object by its name, or nil.
func (s *ClusterState) Find(name string) *Object {
	for _, object := range s.Objects {
		if object.Name == name {
			return object
		}
	}
	return nil
}

func (o Observation) versions() (name string, versions *serving.Observation) {
	versions = &serving.Observation{Length: o.Length}
	for _, sighting := range o.Sightings {
		name = sighting.Object.Name
		versions.Versions = append(versions.Versions, serving.Version{Secret: sighting.Object.secret, After: sighting.After})
	}
	return name, versions
}
