package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var apiEndpointChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "api-endpoint-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "controlPlaneEndpoint changes or goes, or an entry of apiServer.certSANs is dropped.",
		Doc: `Existing certificates and kubeconfigs keep the old endpoint, and a node that joins later gets a certificate
without a dropped SAN. Replacing the founder can need such an edit, so the rule never denies.

A new endpoint is safe in one order only: this ConfigMap, then every API server's certificate, and then the
kubeconfigs, kube-proxy's ConfigMap and cluster-info. kubeadm certs renew keeps the old SANs, so it does not help.
certlatch scan names what still lags, and certlatch rules node-cert-lacks-name covers the certificates.

- Applying cluster configuration changes: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#applying-cluster-configuration-changes`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		was, now := stored.ControlPlaneEndpoint, proposed.ControlPlaneEndpoint
		if was != "" && hostname.WithPort(was) != hostname.WithPort(now) && !isEndpointInUse(now, env) {
			findings = append(findings, endpointMoved(was, now, env))
		}
		if dropped := droppedSANs(stored, proposed); len(dropped) > 0 {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: certSANsField, Value: strings.Join(dropped, "\n"),
				Problem: "New API server certificates will lack " + text.List(dropped) + ".",
				Plans:   remedy.FirstOf(remedy.Keep{What: "every SAN that clients use"}),
			})
		}
		return findings
	}),
}

const certSANsField = "apiServer.certSANs"

// isEndpointInUse reports whether cluster-info has this endpoint, and no certificate is known to lack it.
func isEndpointInUse(endpoint string, env rule.Env) bool {
	inUse := strings.TrimPrefix(env.Facts.Discovery().Server, "https://")
	if inUse == "" || endpoint == "" || hostname.WithPort(inUse) != hostname.WithPort(endpoint) {
		return false
	}
	lacking, _ := env.Facts.CertificatesWithout(hostname.Of(endpoint), env.Now)
	return len(lacking) == 0
}

// droppedSANs leaves out invalid entries and placeholders, because dropping those is a repair.
func droppedSANs(stored, proposed *kubeadmconfig.Config) []string {
	kept := make(map[string]bool, len(proposed.CertSANs))
	for _, name := range proposed.CertSANs {
		kept[hostname.Canonical(name)] = true
	}
	dropped := slices.DeleteFunc(slices.Clone(stored.CertSANs), func(name string) bool { return kept[hostname.Canonical(name)] })
	if len(dropped) == 0 {
		return nil
	}
	faulty := sets.New[string]()
	for _, problem := range slices.Concat(stored.InvalidValues(), stored.PlaceholderSANs()) {
		if problem.Field == certSANsField {
			faulty.Insert(problem.Value)
		}
	}
	return slices.DeleteFunc(dropped, faulty.Has)
}

func endpointMoved(was, now string, env rule.Env) rule.Finding {
	finding := rule.Finding{Level: rule.Warn, Field: "controlPlaneEndpoint", Value: was + "\n" + now}
	if now == "" {
		finding.Problem = text.Show(was) + " is removed, so kubeadm will refuse to join another control-plane node."
		finding.Consequence = rule.StopsJoin
		finding.Plans = remedy.FirstOf(remedy.Keep{What: "controlPlaneEndpoint set"})
		return finding
	}
	finding.Problem = fmt.Sprintf("It changes from %s to %s.", text.Show(was), text.Show(now))
	lacking, unknown := env.Facts.CertificatesWithout(hostname.Of(now), env.Now)
	if len(lacking) > 0 {
		finding.Problem += " The API server's certificate lacks the new name on " + text.List(lacking) + "." +
			env.Facts.NoteOnDownNodes(lacking...)
	}
	if len(lacking)+len(unknown) == 0 && len(env.Facts.ControlPlane()) > 0 {
		finding.Problem += " Every API server's certificate has the new name already." + env.Facts.NoteOnDownControlPlane()
	}
	finding.Plans = remedy.FirstOf(remedy.NewEndpoint)
	return finding
}
