package kubeadm

import (
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdTrustChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "etcd-trust-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "The etcd CA path changes, or the client key pair is removed.",
		Doc: `Both are legal, and both cut the API servers off from etcd at the next upgrade unless the files and etcd agree.
certlatch preflight on each node shows whether they do.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		if (stored.External == nil) != (proposed.External == nil) {
			return nil // etcd-topology-changed says it all
		}
		return append(trustChanges(stored.KubeadmClient(), proposed.KubeadmClient(), env.Facts),
			trustChanges(stored.APIServerClient(), proposed.APIServerClient(), env.Facts)...)
	}),
}

func trustChanges(before, after kubeadmconfig.Identity, known facts.Facts) []rule.Finding {
	var findings []rule.Finding
	if !samePath(before.CA.Value, after.CA.Value) && !allRunWith(after.CA.Value, known) {
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: after.CA.Field, Value: after.CA.Value,
			Problem: fmt.Sprintf("The etcd CA changes from %s to %s.", text.Show(before.CA.Value), text.Show(after.CA.Value)),
			Plans:   remedy.FirstOf(remedy.CheckEachNode),
		})
	}
	isRemoved := before.Cert.Value != "" && after.Cert.Value == "" && after.Key.Value == ""
	hasNone := func(pod facts.Pod) bool { return pod.Flags.Last("etcd-certfile") == "" }
	if isRemoved && !allRun(kubeadmconfig.APIServer, known, hasNone) {
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: after.Cert.Field, Value: before.Cert.Value,
			Problem: "The client certificate " + text.Show(before.Cert.Value) + " and its key are removed.",
			Plans:   remedy.FirstOf(remedy.Keep{What: "them if etcd requires client certificates"}),
		})
	}
	return findings
}
