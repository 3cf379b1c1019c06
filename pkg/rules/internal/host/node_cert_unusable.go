package host

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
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

It warns 30 days before a certificate expires, but not for the kubelet's, which rotates by itself. A fault in admin.conf or
super-admin.conf is only a warning, because no component uses them. The stored etcd files have rules of their own.`,
		Alert: rule.OnCredentials, OutlastsEdits: true,
	},
	State: func(s *Node, env rule.Env) []rule.Finding {
		findings := slices.Concat(s.judgeAuthorities(env.Now), s.judgeSigner(env.Now), s.judgeTokenKeys(), s.judgeKubeconfigs(env.Now))
		foreignCAs := s.foreignAuthorities(env.Now)
		for _, ca := range foreignCAs {
			findings = append(findings, s.foreignAuthority(ca, env.Now))
		}
		for _, c := range s.credentials() {
			if slices.Contains(foreignCAs, c.judge) {
				c.judge = ""
			}
			findings = append(findings, s.judgeCredential(c, env.Now)...)
		}
		return findings
	},
}

func (s *Node) judgeCredential(c credential, now time.Time) []rule.Finding {
	d := s.judge(c, now)
	switch {
	case d.kind == none, d.level == rule.Warn && c.user == kubelet, s.isMissingElsewhere(c.certFile), s.isMissingElsewhere(c.keyFile):
		return nil
	case c.made == runningEtcdPair && s.Files[d.file].Absence != "":
		d.level, d.says = rule.Warn, d.says+" The API server cannot start again with this manifest."
		return []rule.Finding{d.finding(c.field, "Restore it, or move this node to the stored pair with kubeadm upgrade node phase control-plane.")}
	case c.user == "":
		d.level = rule.Warn
	}
	return []rule.Finding{s.onCredential(c, d, now)}
}

func (s *Node) onCredential(c credential, d defect, now time.Time) rule.Finding {
	finding := d.finding(c.field, checkTheClock)
	if !isCurrent(s.Files[s.InPKI(c.made.ca+".crt")].Certificates, now) {
		c.made = artifact{}
	}
	if d.kind != premature {
		finding.Advice, finding.Commands = s.howToRemake(c)
	}
	return finding
}

func (s *Node) howToRemake(c credential) (advice, commands string) {
	commands = s.remake(c.made, c.certFile, c.keyFile, s.namesToSign(c.cert, s.wantedNames(c.made)))
	advice = "If this node's CA is the same as the other nodes', make it again with these commands, which keep the old one as a backup."
	if commands == "" {
		advice = "Have it signed again by the CA that the other nodes use. kubeadm cannot do that here."
	}
	switch c.user {
	case "":
	case kubelet:
		advice += " " + restartKubelet
	case localEtcd:
		advice += " " + restartEtcd
	default:
		advice += " Then restart " + c.user + "."
	}
	return advice, commands
}

// isMissingElsewhere is true for a file whose absence mounted-file-missing reports.
func (s *Node) isMissingElsewhere(file string) bool {
	return s.Files[file].Absence != "" && slices.ContainsFunc(s.Config.MountedFiles(), func(mounted kubeadmconfig.Setting) bool { return mounted.Value == file })
}

// foreignAuthorities returns the CA files that vouch for none of several certificates. The fault is then more likely the CA's.
func (s *Node) foreignAuthorities(now time.Time) []string {
	judged, accepted := map[string]int{}, map[string]int{}
	var doubtful []string
	for _, c := range s.credentials() {
		if authorities := s.Files[c.judge].Certificates; len(authorities) > 0 && len(c.cert.Certificates) > 0 {
			judged[c.judge]++
			if chainsTo(c.cert.Certificates, authorities, now) {
				accepted[c.judge]++
			}
			if judged[c.judge] == 2 {
				doubtful = append(doubtful, c.judge)
			}
		}
	}
	return slices.DeleteFunc(doubtful, func(ca string) bool { return accepted[ca] > 0 })
}

// foreignAuthority also covers a node that has just been given the right CA, and must sign everything again.
func (s *Node) foreignAuthority(ca string, now time.Time) rule.Finding {
	finding := defect{foreign, rule.Deny, ca, "signed none of the certificates that it must vouch for on this node."}.finding(path.Base(ca),
		"Compare it with the other control-plane nodes' before you sign anything. If it differs, restore it and its key from one of them.")
	var commands []string
	for _, c := range s.credentials() {
		isServed := c.made == apiServerPair && len(c.cert.Certificates) > 0 && ca == s.InPKI("ca.crt")
		if c.judge == ca || isServed && !chainsTo(c.cert.Certificates, s.Files[ca].Certificates, now) {
			_, remake := s.howToRemake(c)
			commands = append(commands, remake)
		}
	}
	if slices.Contains(commands, "") {
		finding.Advice += " If it is the same, have the certificates and kubeconfigs signed again by it."
		return finding
	}
	finding.Advice += " If it is the same, sign them again with these commands, which keep backups, and restart the static pods. " + restartKubelet
	finding.Commands = strings.Join(commands, "\n")
	return finding
}
