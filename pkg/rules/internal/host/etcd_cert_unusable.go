package host

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertUnusable = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "etcd-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd pair does not match, has expired, lacks client usage, or does not chain to the CA file.",
		Doc: `kubeadm join copies the founder's pair once and never refreshes it, so the copies expire unnoticed. The check
warns 30 days ahead, and a year ahead for the CA. A regenerated CA usually keeps its name, which makes the mismatch hard to see with openssl;
the finding says so where that is the case.`,
		Alert:   rule.OnNode,
		RestsOn: func(_ string, config *kubeadmconfig.Config) []kubeadmconfig.Setting { return config.Files() },
	},
	State: func(s *Node, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, identity := range s.Config.Identities() {
			c, ca := s.EtcdCredential(identity), s.File(identity.CA.Value)
			// etcd-file-missing reports what is absent.
			c.Cert.Unseen, c.Key.Unseen = !s.Has(identity.Cert.Value), !s.Has(identity.Key.Value)
			c.Cert.Absence, c.Key.Absence = "", ""
			if d := judgeAuthority(s.Config.HostPathOf(identity.CA), ca, env.Now); d.kind != none && ca.Absence == "" {
				findings = append(findings, d.onAuthority(identity.CA.Field))
			}
			d := s.judge(c, env.Now)
			if d.kind == unusableKey {
				c.Field = identity.Key.Field
			}
			findings = append(findings, s.onCredential(c, d, env.Now)...)
		}
		return findings
	},
}
