package agreement

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var clusterInfoStale = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "cluster-info-stale",
		Levels:  []rule.Level{rule.Warn},
		Summary: "kube-public/cluster-info has another address than controlPlaneEndpoint, or lacks a CA that a server uses.",
		Doc: `A node that joins switches to the address in cluster-info, and trusts only the CAs there. kubeadm writes it once, so it
goes stale after a change of endpoint or CA. Nothing shows that until the next join fails. The rule offers the command that
updates the address only once every node reports a certificate with the new name.`,
		Needs: []facts.Evidence{facts.DiscoveryInfo}, Alert: rule.OnDisagreement,
	},
	State: func(c *Cluster, env rule.Env) []rule.Finding {
		if c.Config == nil || len(c.Config.Fatal) > 0 || env.Facts.Discovery().Server == "" {
			return nil
		}
		return append(staleAddress(c.Config.ControlPlaneEndpoint, env), missingCA(env)...)
	},
}

func staleAddress(endpoint string, env rule.Env) []rule.Finding {
	server := env.Facts.Discovery().Server
	published, err := url.Parse(server)
	if endpoint == "" || err != nil {
		return nil
	}
	// An endpoint without a port takes the API server's, which is not stored.
	host, publishedPort := hostname.Of(endpoint), cmp.Or(published.Port(), "443")
	_, port, _ := net.SplitHostPort(endpoint)
	port = cmp.Or(port, publishedPort)
	if hostname.Canonical(host) == hostname.Canonical(published.Hostname()) && port == publishedPort {
		return nil
	}

	finding := rule.Finding{
		Level: rule.Warn, Field: "cluster-info server", Value: server,
		Problem: fmt.Sprintf("It is %s, but controlPlaneEndpoint is %s. A node that joins would switch to the old address.", text.Show(server), text.Show(endpoint)),
	}
	switch lacking, unknown := env.Facts.CertificatesWithout(host, env.Now); {
	case len(lacking) > 0:
		finding.Advice = "Leave it for now. First sign apiserver.crt again on " + text.List(lacking) + ", where certlatch preflight prints the commands." +
			env.Facts.NoteOnDownNodes(lacking...)
	case len(unknown) > 0:
		finding.Advice = "Update it only once every API server's certificate has the new name. To know, run certlatch preflight --publish on " + text.List(unknown) + "."
	default:
		script := "s|server: https*://[^ \\\"]*|server: https://" + net.JoinHostPort(host, port) + "|"
		finding.Advice = "Every API server's certificate has the new name, so update it." + env.Facts.NoteOnDownControlPlane()
		finding.Commands = "kubectl -n kube-public get configmap cluster-info -o json | sed " + text.ShellWord(script) + " | kubectl replace -f -"
	}
	return []rule.Finding{finding}
}

func missingCA(env rule.Env) []rule.Finding {
	trusted := env.Facts.Discovery().CAs
	distrusted := namesOf(slices.DeleteFunc(withKeys(env.Facts, env.Now), func(node facts.Server) bool {
		return len(node.Report.Keys.ServingCAs) == 0 || facts.Overlap(node.Report.Keys.ServingCAs, trusted)
	}))
	if len(distrusted) == 0 || len(trusted) == 0 {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: "cluster-info certificate-authority-data", Value: strings.Join(distrusted, ","), Nodes: distrusted,
		Problem: "It lacks the CA that signed the API server's certificate on " + text.List(distrusted) + ", so a node could not join through there." +
			env.Facts.NoteOnDownNodes(distrusted...),
		Advice: "If that CA is the cluster's new one, add it beside the old one in cluster-info. Otherwise, sign the certificate again with the cluster's CA.",
	}}
}
