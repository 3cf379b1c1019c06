package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Objections returns the IDs of the rules that would find something new if kubeadm uploaded a file over the stored configuration.
//
// Deprecated: It knows no policy and no overrides. Call rules.Evaluate with the file as the proposed object.
func Objections(stored, file *kubeadmconfig.Config, env rule.Env) []string {
	// kubeadm stores only what it understood, and adds the port.
	uploaded := *file
	uploaded.Ignored = nil
	if kubeadmconfig.SameEndpoint(file.ControlPlaneEndpoint, stored.ControlPlaneEndpoint) {
		uploaded.ControlPlaneEndpoint = stored.ControlPlaneEndpoint
	}
	before, after := &ConfigMap{config: stored}, &ConfigMap{config: &uploaded}

	var ids []string
	for _, r := range Rules() {
		if r.Change != nil && len(r.Change(before, after, env)) > 0 || r.State != nil && hasNew(r.State(before, env), r.State(after, env)) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func hasNew(before, after []rule.Finding) bool {
	return slices.ContainsFunc(after, func(finding rule.Finding) bool {
		return !slices.ContainsFunc(before, func(old rule.Finding) bool { return old.Field == finding.Field && old.Value == finding.Value })
	})
}
