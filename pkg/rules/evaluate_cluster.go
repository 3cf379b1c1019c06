package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/host"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
	"github.com/certlatch/certlatch/pkg/rules/node"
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
	// Node is what was read on the node where this runs, or nil. It takes the place of that node's last report.
	Node *node.Snapshot
	// HasFailedRead is true if the API server answered some read with an error, or not at all.
	HasFailedRead bool

	ownReport *facts.Report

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
	// Answer is nil unless an upgrade was asked about.
	Answer *Answer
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
	var onOwnFiles Results
	if state.Node != nil {
		state.Node.Facts, state.Node.UpgradeTo = state.Facts, state.UpgradeTo
		state.Node.RecallPatches(state.Facts.Server(state.Node.Name()).Report, now)
		onOwnFiles = on(thisNode).onFiles(state.Node)
		state.ownReport = followingReport(state.Node, onOwnFiles, now)
		if !state.Node.IsJoining() {
			state.Facts = state.Facts.WithReport(state.Node.Name(), state.ownReport)
		}
	}

	results := state.onObjects(on)
	results = append(results, state.onServers(on, onOwnFiles, results.On(Ref{KindConfigMap, KubeadmConfig}))...)
	results = append(results, run(on(ClusterRef()), slices.Concat(agreementRules, agreement.OnK3s()), nil, state.compared())...)
	for _, name := range slices.Sorted(maps.Keys(state.Probes)) {
		results = append(results, run(on(Ref{Name: name}), probeRules, nil, state.Probes[name])...)
	}

	faults, _ := results.withoutRemarks()
	assessment := Assessment{Results: faults.planned(state.Facts, now), NotChecked: state.notChecked(policy, now)}
	if state.UpgradeTo != 0 {
		assessment.Answer = state.answer(policy, results, now)
	}
	return assessment
}

func (s *ClusterState) compared() *agreement.Cluster {
	return &agreement.Cluster{Config: s.Find(KubeadmConfig).config()}
}

// OldestVersion returns the release from which an upgrade starts, or "". Half way through one, that is the old release.
func (s *ClusterState) OldestVersion() string {
	if s.Facts.HasK3sOrRKE2() {
		return s.Facts.OldestVersion()
	}
	if oldest := s.compared().OldestRelease(s.Facts); oldest != nil {
		return fmt.Sprintf("v%d.%d.%d", oldest.Major(), oldest.Minor(), oldest.Patch())
	}
	if s.Node != nil {
		return s.Node.Config.KubernetesVersion
	}
	return cmp.Or(s.Find(KubeadmConfig).KubernetesVersion(), s.Facts.OldestVersion())
}

func (s *ClusterState) onObjects(on func(Ref) *evaluation) (results Results) {
	for _, observation := range s.Observations {
		name, versions := observation.versions()
		results = append(results, run(on(Ref{Name: name}), loopRules, nil, versions)...)
	}
	for _, object := range s.Objects {
		e := on(object.Ref)
		today := e.runOn(Write{Proposed: object})
		results = append(results, today.withUpgrade(e.metByUpgrade(object.config(), s.UpgradeTo))...)
	}
	if s.LacksKubeadmConfig {
		results = append(results, run(on(Ref{Name: KubeadmConfig}), kubeadmRules, nil, nil)...)
	}
	return results
}

// onServers joins what each control-plane node says of itself with what the API shows of it.
func (s *ClusterState) onServers(on func(Ref) *evaluation, onOwnFiles, onStored Results) (results Results) {
	stored := s.Find(KubeadmConfig)
	for _, server := range s.Facts.ControlPlane() {
		e := on(NodeRef(server.Name))
		var said Results
		if server.Report != nil && server.Report == s.ownReport {
			said, onOwnFiles = onOwnFiles, nil
		} else {
			said = e.reported(server, stored)
		}
		results = append(results, e.observed(server, stored, said)...)
	}
	results = append(results, onOwnFiles...)
	results.markConfirmations(onStored)
	return results
}

func (s *ClusterState) notChecked(policy Policy, now time.Time) (entries []rule.NotChecked) {
	stored := s.Find(KubeadmConfig)
	if s.Node != nil {
		entries = (&host.Node{Snapshot: s.Node}).NotChecked()
	}
	if stored != nil || s.LacksKubeadmConfig && s.Facts.MadeByKubeadm() {
		entries = append(entries, gapsInReports(s.Facts, stored, now)...)
	}
	entries = slices.Concat(entries, agreement.NotChecked(s.Facts, now), lackingEvidence(policy, s.Facts, stored != nil))
	for _, object := range s.Objects {
		if object.secret != nil {
			entries = append(entries, object.secret.NotChecked(object.Name)...)
		}
	}
	return append(entries, releaseNotChecked(max(stored.Minor(), s.UpgradeTo))...)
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
