package rules

import (
	"slices"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// question is one thing that must hold for an upgrade. Each rule belongs to one.
type question struct {
	id string
	// forKubeadm and forK3s are its words. It is asked of the other kind of cluster only if it has a finding.
	// TARGET stands for the release that the upgrade goes to.
	forKubeadm, forK3s string
	rules              []string
	// alsoNeeds is what it rests on besides its rules' own Needs.
	alsoNeeds []facts.Evidence
}

// joinQuestion also shows the findings of other questions that would stop a join.
const joinQuestion = "join"

var questions = []question{
	{
		id:         "servers",
		forKubeadm: "The servers are up, and may take this step",
		forK3s:     "The servers are up, and may take this step",
		rules:      []string{"server-down", "versions-apart", "version-skew", "upgrade-hazard"},
	},
	{
		id:         "objects",
		forKubeadm: "kubeadm can read and write its objects",
		rules:      []string{"config-unreadable", "config-ignored-field", "config-removed", "kubeadm-needs", "write-refused", "webhook-not-answering"},
	},
	{
		id:         "components",
		forKubeadm: "The control plane starts on TARGET",
		forK3s:     "The servers' components start on TARGET",
		rules: []string{
			"argument-removed", "argument-unknown", "feature-gate-misplaced", "config-invalid-value", "file-not-mounted",
			"node-specific-address", "etcd-endpoints-lost", "etcd-topology-changed",
		},
		alsoNeeds: []facts.Evidence{facts.Nodes, facts.Pods, facts.ServerArgs, facts.ReleaseTable},
	},
	{
		id:         "settings",
		forKubeadm: "The control plane keeps its settings",
		forK3s:     "The servers have the same settings",
		rules: []string{
			"manifest-drift", "etcd-manifest-drift", "encryption-dropped", "etcd-data-dir-changed", "etcd-trust-changed",
			"api-endpoint-changed", "network-identity-changed", "server-settings-differ",
		},
	},
	{
		id:         "kubelets",
		forKubeadm: "Its kubelets start, and keep their settings",
		rules:      []string{"kubelet-settings", "kubelet-identity-wrong"},
	},
	{
		id:         "etcd",
		forKubeadm: "etcd is healthy",
		forK3s:     "The datastore is healthy",
		rules:      []string{"etcd-handshake", "etcd-members-wrong"},
	},
	{
		id:         "files",
		forKubeadm: "Certificates, keys and files are in place",
		forK3s:     "The servers' certificates and keys are valid",
		rules: []string{
			"etcd-cert-node-specific", "etcd-file-unavailable", "etcd-cert-key-mismatch", "etcd-file-missing", "etcd-cert-unusable",
			"mounted-file-missing", "manifest-shadowed", "config-file-drift", "node-cert-unusable", "node-cert-lacks-name",
			"server-keys-differ", "restart-pending",
		},
	},
	{
		id:     "serving",
		forK3s: "The serving certificate is sound",
		rules: []string{
			"serving-cert-replay", "serving-cert-churn", "serving-cert-contested", "serving-cert-broken", "serving-cert-expiring",
			"serving-san-dropped", "serving-san-invalid", "serving-san-unsigned", "serving-san-missing", "serving-san-bloat",
			"serving-wildcard-skew", "serving-issuer-changed", "serving-loop-running",
		},
		alsoNeeds: []facts.Evidence{facts.ServingSecret, facts.SecretChanges},
	},
	{
		id:         joinQuestion,
		forKubeadm: "A control-plane node can join",
		rules:      []string{"cluster-info-stale"},
		alsoNeeds:  []facts.Evidence{facts.Nodes, facts.Pods, facts.KubeadmRBAC, facts.KubeletSettings, facts.Service, facts.EtcdStatus},
	},
}

// QuestionsOf returns the IDs of the questions that list a rule. That should be exactly one.
func QuestionsOf(ruleID string) (ids []string) {
	for _, q := range questions {
		if slices.Contains(q.rules, ruleID) {
			ids = append(ids, q.id)
		}
	}
	return ids
}

// shows reports whether a result belongs under the question. A newer reporter's rule is about its node's files.
func (q question) shows(result Result) bool {
	isAboutAJoin := result.Consequence.Has(rule.StopsJoin)
	switch {
	case q.id == joinQuestion && isAboutAJoin:
		return true
	case result.Action == Allow && isAboutAJoin:
		return false
	}
	return slices.Contains(q.rules, result.Rule) || q.id == "files" && QuestionsOf(result.Rule) == nil
}

// needs returns the evidence of the question's rules, but for those that the policy turns off.
func (q question) needs(policy Policy) []facts.Evidence {
	needs := slices.Clone(q.alsoNeeds)
	if q.forKubeadm != "" {
		needs = append(needs, facts.StoredConfig)
	}
	for _, info := range All() {
		if slices.Contains(q.rules, info.ID) && policy.Rules[info.ID] != rule.Off {
			needs = append(needs, info.Needs...)
		}
	}
	return needs
}
