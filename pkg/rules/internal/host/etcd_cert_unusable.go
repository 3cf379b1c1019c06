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
warns 30 days ahead. A regenerated CA usually keeps its name, which makes the mismatch hard to see with openssl;
the finding says so where that is the case.`,
		Alert:   rule.OnNode,
		RestsOn: func(_ string, config *kubeadmconfig.Config) []kubeadmconfig.Setting { return config.Files() },
	},
	State: func(s *Node, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, identity := range s.Config.Identities() {
			c, ca := s.etcdCredential(identity), s.File(identity.CA.Value)
			// etcd-file-missing reports what is absent.
			c.cert.Unseen, c.key.Unseen = c.cert.Unseen || c.cert.Absence != "", c.key.Unseen || c.key.Absence != ""
			c.cert.Absence, c.key.Absence = "", ""
			if d := judgeAuthority(s.Config.HostPathOf(identity.CA), ca, env.Now); d.kind != none && ca.Absence == "" {
				findings = append(findings, d.finding(identity.CA.Field, adviceOnAuthority(d)))
			}
			if d := s.judge(c, env.Now); d.kind != none {
				if d.kind == unusableKey {
					c.field = identity.Key.Field
				}
				findings = append(findings, s.onCredential(c, d, env.Now))
			}
		}
		return findings
	},
}
