package kubeadm

import (
	"fmt"
	"strings"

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
		Doc: `Existing certificates and kubeconfigs keep the old endpoint, and a node that joins later gets a certificate without a
dropped name. Replacing the first control-plane node needs such an edit, so the rule never denies.

A new endpoint is safe in one order only. Store it, then sign every node's API server certificate again, and only then change the
kubeconfigs and cluster-info. kubeadm certs renew keeps the old names, so it does not help. certlatch preflight prints the commands.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		if was, now := stored.ControlPlaneEndpoint, proposed.ControlPlaneEndpoint; was != "" && hostname.WithPort(was) != hostname.WithPort(now) {
			findings = append(findings, endpointMoved(was, now, env))
		}

		kept := make(map[string]bool, len(proposed.CertSANs))
		for _, name := range proposed.CertSANs {
			kept[hostname.Canonical(name)] = true
		}
		var dropped []string
		for _, name := range stored.CertSANs {
			if !kept[hostname.Canonical(name)] {
				dropped = append(dropped, name)
			}
		}
		if len(dropped) > 0 {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: "apiServer.certSANs", Value: strings.Join(dropped, "\n"),
				Problem: "New API server certificates will lack " + text.List(dropped) + ".", Plans: remedy.FirstOf(remedy.Keep{What: "every name that clients use"}),
			})
		}
		return findings
	}),
}

func endpointMoved(was, now string, env rule.Env) rule.Finding {
	finding := rule.Finding{Level: rule.Warn, Field: "controlPlaneEndpoint", Value: was + "\n" + now}
	if now == "" {
		finding.Problem = text.Show(was) + " is removed, so kubeadm will refuse to join another control-plane node."
		finding.Plans = remedy.FirstOf(remedy.Keep{What: "controlPlaneEndpoint set"})
		return finding
	}
	finding.Problem = fmt.Sprintf("It changes from %s to %s.", text.Show(was), text.Show(now))
	lacking, unknown := env.Facts.CertificatesWithout(hostname.Of(now), env.Now)
	if len(lacking) > 0 {
		finding.Problem += " The API server's certificate lacks the new name on " + text.List(lacking) + "." + env.Facts.NoteOnDownNodes(lacking...)
	}
	if len(lacking)+len(unknown) == 0 && len(env.Facts.ControlPlane()) > 0 {
		finding.Problem += " Every API server's certificate has the new name already." + env.Facts.NoteOnDownControlPlane()
	}
	finding.Plans = remedy.FirstOf(remedy.NewEndpoint)
	return finding
}
