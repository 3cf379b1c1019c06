package host

import (
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertUnusable = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd key pair does not match, has expired, lacks client usage, or does not chain to the CA file.",
		Doc: `kubeadm join copies the first node's etcd key pair once and never refreshes it, so the copies expire unnoticed. The
rule warns 30 days ahead, and a year ahead for the CA. A regenerated CA usually keeps its name, so compare keys:

    openssl verify -CAfile CA_FILE CERTIFICATE

With stacked etcd, kubeadm renews these files, with the traps on the page of node-cert-unusable. With external etcd,
they come from whoever runs its CA. If the other nodes report another etcd CA, this node's is the odd one. Do not sign
anything with it, because that cuts the member off. A new peer certificate must also keep any name that
peer-cert-allowed-cn requires.

- Manual certificate renewal: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-certs/#manual-certificate-renewal`,
		Needs:   []facts.Evidence{facts.NodeFiles},
		Alert:   rule.OnNode,
		RestsOn: func(_ string, config *kubeadmconfig.Config) []kubeadmconfig.Setting { return config.Files() },
	},
	State: func(s *Node, env rule.Env) (findings []rule.Finding) {
		for _, identity := range s.Config.Identities() {
			findings = append(findings, s.judgeEtcdIdentity(identity, env.Now)...)
		}
		return findings
	},
}

func (s *Node) judgeEtcdIdentity(identity kubeadmconfig.Identity, now time.Time) (findings []rule.Finding) {
	c, ca, caPath := s.EtcdCredential(identity), s.File(identity.CA.Value), s.Config.HostPathOf(identity.CA)
	// etcd-file-missing reports what is absent.
	c.Cert.Unseen, c.Key.Unseen = !s.Has(identity.Cert.Value), !s.Has(identity.Key.Value)
	c.Cert.Absence, c.Key.Absence = "", ""
	if d := judgeAuthority(caPath, ca, now); d.kind != none && ca.Absence == "" {
		findings = append(findings, d.onAuthority(identity.CA.Field))
	}

	d := s.judge(c, now)
	if others := s.nodesWithAnotherEtcdCA(ca, now); d.kind == foreign && others != nil {
		d.file, d.says = caPath, "is not the etcd CA of "+text.List(others)+", and did not sign the certificates that this node uses. "+
			"With it, this node's etcd clients and member refuse the others."
		return append(findings, d.finding(identity.CA.Field, remedy.KeepAllCAs))
	}
	if d.kind == unusableKey {
		c.Field = identity.Key.Field
	}
	return append(findings, s.onCredential(c, d, now)...)
}

// nodesWithAnotherEtcdCA returns the other nodes that report an etcd CA, if none of them has one of this file's.
func (s *Node) nodesWithAnotherEtcdCA(ca node.File, now time.Time) (names []string) {
	for _, other := range s.Facts.ControlPlane() {
		keys := other.KeysAt(now)
		switch {
		case other.Name == s.Name() || keys == nil || keys.EtcdCA == nil:
		case facts.Overlap(keys.EtcdCA.Accepts, digestsOf(ca.Certificates)):
			return nil
		default:
			names = append(names, other.Name)
		}
	}
	return names
}
