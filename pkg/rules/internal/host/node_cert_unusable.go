package host

import (
	"math"
	"path"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var nodeCertUnusable = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "node-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A certificate, CA or key that a static pod or a kubeconfig uses is missing, has expired, or does not fit.",
		Doc: `The check follows the static pods' flags and the kubeconfigs to the files, so it assumes no file name. A certificate must
be valid now, match its key, and chain to the CA that will judge it. The controller manager's signing certificate must not be a
bundle, or the controller manager exits when it becomes the leader.

It warns 30 days before a certificate expires, and a year before a CA does. The kubelet's draws a warning only if nothing renews it.
A fault in admin.conf or super-admin.conf is only a warning, because no component uses them. The stored etcd files have rules of their own.

The encryption file must be one that the API server starts with, and must not give two aescbc secrets one name.`,
		Alert: rule.OnCredentials, OutlastsEdits: true, Needs: []facts.Evidence{facts.Events},
	},
	State: func(s *Node, env rule.Env) []rule.Finding {
		findings := slices.Concat(s.judgeAuthorities(env.Now), s.judgeSigner(env.Now), s.judgeTokenKeys(), s.judgeEncryption(), s.judgeKubeconfigs(env.Now))
		foreignCAs := s.foreignAuthorities(env.Now)
		for _, ca := range foreignCAs {
			findings = append(findings, s.foreignAuthority(ca, env.Now))
		}
		for _, c := range s.Credentials() {
			if slices.Contains(foreignCAs, c.Judge) {
				c.Judge = ""
			}
			findings = append(findings, s.judgeCredential(c, env.Now)...)
		}
		return findings
	},
}

func (s *Node) judgeCredential(c node.Credential, now time.Time) []rule.Finding {
	d := s.judge(c, now)
	if c.Made == node.KubeletConf && d.level != rule.Deny {
		return s.judgeRotation(c, now)
	}
	switch {
	case d.kind == none, s.isMissingElsewhere(c.CertFile), s.isMissingElsewhere(c.KeyFile):
		return nil
	case c.Field == fieldOf(apiServer, "etcd-certfile") && s.Files[d.file].Absence != "":
		d.level, d.says = rule.Warn, d.says+" The API server cannot start again with this manifest."
		return []rule.Finding{d.finding(c.Field)}
	case isAdministrators(c):
		d.level = rule.Warn
	}
	return s.onCredential(c, d, now)
}

func isAdministrators(c node.Credential) bool { return c.User == "" && c.Made != node.KubeletConf }

// judgeRotation finds a kubelet's certificate that is valid, and that nothing renews.
func (s *Node) judgeRotation(c node.Credential, now time.Time) []rule.Finding {
	if len(c.Cert.Certificates) == 0 {
		return nil
	}
	lifetime, err := time.ParseDuration(s.Pods[kubeadmconfig.ControllerManager].Flags.Last("cluster-signing-duration"))
	if err != nil {
		lifetime = caNotice
	}
	// A kubelet renews when a tenth of the lifetime is left, at the latest.
	d := validity(c.CertFile, c.Cert.Certificates[0], now, min(lifetime/20, 7*24*time.Hour))
	d.says += " The kubelet should have renewed it by now."
	if c.CertFile == node.KubeletKubeconfig {
		notice := rule.ExpiryNotice
		if s.Has(node.RotatedKubeletPair) {
			notice = math.MaxInt64
		}
		d = validity(c.CertFile, c.Cert.Certificates[0], now, notice)
		d.says = "embeds a certificate that " + d.says + " Nothing renews that copy."
	}
	if d.kind == none {
		return nil
	}
	return []rule.Finding{d.finding(c.Field)}
}

// isMissingElsewhere is true for a file whose absence mounted-file-missing reports.
func (s *Node) isMissingElsewhere(file string) bool {
	return s.Files[file].Absence != "" && slices.ContainsFunc(s.Config.MountedFiles(), func(mounted kubeadmconfig.Setting) bool { return mounted.Value == file })
}

// foreignAuthorities returns the CA files that vouch for none of several certificates. The fault is then more likely the CA's.
func (s *Node) foreignAuthorities(now time.Time) []string {
	judged, accepted := map[string]int{}, map[string]int{}
	var doubtful []string
	for _, c := range s.Credentials() {
		if authorities := s.Files[c.Judge].Certificates; len(authorities) > 0 && len(c.Cert.Certificates) > 0 {
			judged[c.Judge]++
			if chain.LeadsTo(c.Cert.Certificates, authorities, now) {
				accepted[c.Judge]++
			}
			if judged[c.Judge] == 2 {
				doubtful = append(doubtful, c.Judge)
			}
		}
	}
	return slices.DeleteFunc(doubtful, func(ca string) bool { return accepted[ca] > 0 })
}

// foreignAuthority also covers a node that has just been given the right CA, and must sign everything again.
func (s *Node) foreignAuthority(ca string, now time.Time) rule.Finding {
	finding := defect{foreign, rule.Deny, ca, "signed none of the certificates that it must vouch for on this node."}.finding(path.Base(ca), remedy.KeepAllCAs)
	return finding
}

// CredentialsRule describes node-cert-unusable, which k3s's own warnings come under too.
func CredentialsRule() rule.Info { return nodeCertUnusable.Info }
