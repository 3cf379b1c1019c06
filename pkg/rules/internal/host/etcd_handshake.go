package host

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdHandshake = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-handshake",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd member is unreachable, has no leader, speaks the other scheme, shows the wrong certificate, or refuses this node's.",
		Doc: `preflight asks each configured endpoint for its status, with the configured files. With stacked etcd it also asks every
voting member, as kubeadm upgrade does before it stops with "etcd cluster is not healthy". With --to it waits up to
40 s for a member that is restarting, or two minutes while an upgrade of etcd is under way.
A fault in httpEndpoints alone is a warning, because no join or upgrade uses those.

The running etcd is the judge of which side is wrong. Check a firewall on the ports 2379 and 2380 first. Do not make a
new etcd CA, and do not remove a member while another is down. For a member whose machine is gone, see server-down.

- Restoring a cluster, if most members are lost: https://etcd.io/docs/v3.6/op-guide/recovery/#restoring-a-cluster`,
		Needs: []facts.Evidence{facts.EtcdStatus},
		RestsOn: func(_ string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			settings := append(config.Files(), values(config.EtcdServers().Value)...)
			if etcd := config.External; etcd != nil {
				settings = append(settings, values(strings.Join(etcd.Endpoints, ","), strings.Join(etcd.HTTPEndpoints, ","))...)
			}
			return settings
		},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, probe := range s.Handshakes {
			if probe.Reply == node.Answered {
				continue
			}
			problem := text.Show(probe.Endpoint) + " " + s.explain(probe)
			finding := rule.Finding{Level: rule.Deny, Field: probe.Field, Value: problem, Problem: problem, Plans: remedy.FirstOf(remedy.KeepEtcdCA)}
			if probe.Field != kubeadmconfig.HTTPEndpointsField {
				finding.Consequence = rule.StopsUpgrade | rule.StopsJoin
				finding.Problem += " An upgrade or a join would fail."
			}
			switch {
			case probe.Field == kubeadmconfig.HTTPEndpointsField:
				finding.Level, finding.Plans = rule.Warn, nil
			case probe.Reply == node.Unreachable, probe.Reply == node.Silent, probe.Reply == node.NoLeader:
				finding.IsTransient, finding.Plans = true, remedy.FirstOf(remedy.CheckTheMember)
			}
			findings = append(findings, finding)
		}
		return findings
	},
}

func (s *Node) explain(probe node.Handshake) string {
	ca, cert := probe.Identity.CA.Value, probe.Identity.Cert.Value
	switch probe.Reply {
	case node.Silent:
		return "accepted the connection but gave no answer (" + probe.Cause + ")."
	case node.NoLeader:
		return "answers that it has no leader, so it takes no writes."
	case node.SpeaksTLS:
		return "is configured with http://, but etcd speaks TLS there."
	case node.SpeaksPlainText:
		return "is configured with https://, but etcd speaks plain HTTP there."
	case node.ForeignCA:
		if ca == "" {
			return "shows a certificate that this node does not trust, and no CA file is configured."
		}
		return "shows a certificate that " + foreignIssuer(probe.Served, s.Files[ca].Certificates, ca)
	case node.WrongName:
		return "shows a certificate without that SAN; it has " + text.List(hostname.In(probe.Served)) + "."
	case node.BadServerCertificate:
		return "shows a certificate that is not valid (" + probe.Cause + ")."
	case node.RefusedClient:
		if cert == "" {
			return "requires a client certificate, and none is configured."
		}
		return "refused the client certificate " + text.Show(cert) + " (" + probe.Cause + ")."
	default:
		return "is unreachable (" + probe.Cause + ")."
	}
}
