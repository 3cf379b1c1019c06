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
		Doc: `A node that joins switches to the address in kube-public/cluster-info, and trusts only the CAs there. kubeadm writes it
once, so it goes stale after a change of endpoint or CA, and nothing shows that until the next join fails. To confirm:

    kubectl -n kube-public get configmap cluster-info -o jsonpath='{.data.kubeconfig}'

Either side may be the stale one, so find out which address answers. Do not point cluster-info or kube-proxy at an
address that a server's certificate lacks: see node-cert-lacks-name. Both are ordinary ConfigMaps.

- Create the public cluster-info ConfigMap: https://kubernetes.io/docs/reference/setup-tools/kubeadm/implementation-details/#create-the-public-cluster-info-configmap
- Applying kube-proxy configuration changes: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#applying-kube-proxy-configuration-changes`,
		Needs: []facts.Evidence{facts.DiscoveryInfo, facts.ProxyConfig, facts.ServerAnswers}, Alert: rule.OnDisagreement,
	},
	State: func(c *Cluster, env rule.Env) (findings []rule.Finding) {
		if !c.isReadable() {
			return nil
		}
		endpoint, server, proxyServer := c.Config.ControlPlaneEndpoint, env.Facts.Discovery().Server, env.Facts.Running().Kubeadm.ProxyServer
		if isOtherAddress(endpoint, server) {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: "cluster-info server", Value: server, Consequence: rule.StopsJoin,
				Problem: fmt.Sprintf("It is %s, but controlPlaneEndpoint is %s. Either may be the stale one, and a node that joins uses both.", text.Show(server), text.Show(endpoint)),
			})
		}
		// Some installers run a balancer on every node.
		if isOtherAddress(endpoint, proxyServer) && !hostname.IsLocal(hostname.Of(proxyServer)) {
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: "kube-proxy server", Value: proxyServer,
				Problem: fmt.Sprintf("It is %s, but controlPlaneEndpoint is %s. Once that address is gone, Services stop being updated.", text.Show(proxyServer), text.Show(endpoint)),
			})
		}
		return append(findings, missingCA(env)...)
	},
}

// isOtherAddress compares the stored endpoint with a URL.
func isOtherAddress(endpoint, server string) bool {
	published, err := url.Parse(server)
	if endpoint == "" || server == "" || err != nil {
		return false
	}
	// An endpoint without a port takes the API server's, which is not stored.
	_, port, _ := net.SplitHostPort(endpoint)
	hasOtherPort := port != "" && port != cmp.Or(published.Port(), "443")
	return hasOtherPort || hostname.Canonical(hostname.Of(endpoint)) != hostname.Canonical(published.Hostname())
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
	if distrusted == nil {
		return nil
	}
	problem := "It lacks the CA that signed the API server's certificate on " + text.List(distrusted) + ", so a node could not join through there."
	if trusted == nil {
		problem += " No server is known to use its CA, so the fault is probably in cluster-info."
	}
	finding := warning("cluster-info certificate-authority-data", distrusted, problem+env.Facts.NoteOnDownNodes(distrusted...), remedy.KeepAllCAs)
	finding.Consequence = rule.StopsJoin
	return []rule.Finding{finding}
}
