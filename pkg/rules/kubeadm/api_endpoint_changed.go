package kubeadm

import (
	"fmt"
	"net"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var apiEndpointChanged = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "api-endpoint-changed",
		Levels:  []rule.Level{rule.Warn},
		Summary: "controlPlaneEndpoint changes or goes, or an entry of apiServer.certSANs is dropped.",
		Doc: `Existing kubeconfigs keep the old endpoint, and a node that joins later gets a certificate without the
dropped name. Replacing the first control-plane node needs such an edit, so the rule never denies.`,
	},
	Change: change(func(stored, proposed *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		if was, now := stored.ControlPlaneEndpoint, proposed.ControlPlaneEndpoint; was != "" && withPort(was) != withPort(now) {
			message := fmt.Sprintf("It changes from %s to %s. Update cluster-info and the kubeconfigs that hold the old one.", text.Show(was), text.Show(now))
			if now == "" {
				message = text.Show(was) + " is removed, so kubeadm will refuse to join another control-plane node. Keep it."
			}
			findings = append(findings, rule.Finding{Level: rule.Warn, Field: "controlPlaneEndpoint", Value: was + "\n" + now, Message: message})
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
				Message: "New API server certificates will lack " + text.List(dropped) + ". Keep every name that clients use.",
			})
		}
		return findings
	}),
}

// withPort adds the usual port, as kubeadm does on upload.
func withPort(endpoint string) string {
	if _, _, err := net.SplitHostPort(endpoint); err != nil {
		return net.JoinHostPort(endpoint, "6443")
	}
	return endpoint
}
