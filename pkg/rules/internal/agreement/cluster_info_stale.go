package agreement

import (
	"cmp"
	"fmt"
	"net"
	"net/url"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var clusterInfoStale = rule.Rule[*Cluster]{
	Info: rule.Info{
		ID:      "cluster-info-stale",
		Levels:  []rule.Level{rule.Warn},
		Summary: "cluster-info or kube-proxy has another address than controlPlaneEndpoint, or cluster-info lacks a CA that a server uses.",
		Doc: `A node that joins switches to the address in kube-public/cluster-info, and trusts only the CAs there. kubeadm writes it once, so it
goes stale after a change of endpoint or CA. Nothing shows that until the next join fails. The rule offers the command that
updates the address only if the endpoint is known to answer, and every server's certificate has its name.`,
		Needs: []facts.Evidence{facts.DiscoveryInfo}, Alert: rule.OnDisagreement,
	},
	State: func(c *Cluster, env rule.Env) (findings []rule.Finding) {
		if !c.isReadable() {
			return nil
		}
		endpoint, server, proxys := c.Config.ControlPlaneEndpoint, env.Facts.Discovery().Server, env.Facts.Running().Kubeadm.ProxyServer
		if _, differs := otherAddress(endpoint, server); differs {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: "cluster-info server", Value: server,
				Problem: fmt.Sprintf("It is %s, but controlPlaneEndpoint is %s. Either may be the stale one, and a node that joins uses both.", text.Show(server), text.Show(endpoint)),
			})
		}
		// Some installers run a balancer on every node.
		if _, differs := otherAddress(endpoint, proxys); differs && !hostname.IsLocal(hostname.Of(proxys)) {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: "kube-proxy server", Value: proxys, Plans: remedy.FirstOf(remedy.NewEndpoint),
				Problem: fmt.Sprintf("It is %s, but controlPlaneEndpoint is %s. Once that address is gone, Services stop being updated.", text.Show(proxys), text.Show(endpoint)),
			})
		}
		return append(findings, missingCA(env)...)
	},
}

// otherAddress compares the stored endpoint with a URL, and returns it as host:port.
func otherAddress(endpoint, server string) (stored string, differs bool) {
	published, err := url.Parse(server)
	if endpoint == "" || server == "" || err != nil {
		return "", false
	}
	// An endpoint without a port takes the API server's, which is not stored.
	host, publishedPort := hostname.Of(endpoint), cmp.Or(published.Port(), "443")
	_, port, _ := net.SplitHostPort(endpoint)
	port = cmp.Or(port, publishedPort)
	return net.JoinHostPort(host, port), hostname.Canonical(host) != hostname.Canonical(published.Hostname()) || port != publishedPort
}

func missingCA(env rule.Env) []rule.Finding {
	var trusted, distrusted []string
	for _, server := range env.Facts.ControlPlane() {
		if trusts, isKnown := env.Facts.Discovery().Trusts(server, env.Now); trusts {
			trusted = append(trusted, server.Name)
		} else if isKnown {
			distrusted = append(distrusted, server.Name)
		}
	}
	problem, note := "It lacks the CA that signed the API server's certificate on "+text.List(distrusted)+", so a node could not join through there.", remedy.KeepAllCAs
	switch {
	case distrusted == nil:
		return nil
	case trusted == nil:
		problem += " No server is known to use its CA, so the fault is probably in cluster-info."
	}
	return []rule.Finding{warning("cluster-info certificate-authority-data", distrusted, problem+env.Facts.NoteOnDownNodes(distrusted...), note)}
}
