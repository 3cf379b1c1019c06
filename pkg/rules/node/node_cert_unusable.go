package node

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var nodeCertUnusable = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "node-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A certificate, CA or key that a static pod or a kubeconfig uses is missing, has expired, or does not fit.",
		Doc: `The check follows the static pods' flags and the kubeconfigs to the files, so it assumes no file name. A certificate must
be valid now, match its key, and chain to the CA that will judge it. The controller manager's signing certificate must not be a
bundle, or the controller manager exits when it becomes the leader.

It warns 30 days before a certificate expires, but not for the kubelet's, which rotates by itself. A fault in admin.conf or
super-admin.conf is only a warning, because no component uses them. The stored etcd files have rules of their own.`,
	},
	State: func(s *Snapshot, env rule.Env) []rule.Finding {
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

func unusable(level rule.Level, field, file, fault, advice string) rule.Finding {
	return rule.Finding{Level: level, Field: field, Value: file, Problem: text.Show(file) + " " + fault, Advice: advice}
}

// isSeen is true for a file that was read, or is known to be absent.
func (f File) isSeen() bool { return !f.Unseen }

// isFromTheFuture is true for a certificate that is not valid yet. The fault is then more likely the clock's.
func (f File) isFromTheFuture(now time.Time) bool {
	return len(f.Certificates) > 0 && now.Before(f.Certificates[0].NotBefore)
}

// absenceOr says why a file does not hold what it should, or is empty.
func absenceOr(file File, holdsIt bool, what string) string {
	switch {
	case file.Absence != "":
		return file.Absence + "."
	case file.isSeen() && !holdsIt:
		return "holds no " + what + " that can be parsed."
	}
	return ""
}

// judgeCredential gives one finding at most, because making the pair again mends every fault in it.
func (s *Snapshot) judgeCredential(c credential, now time.Time) []rule.Finding {
	if s.isMissingElsewhere(c.certFile) || s.isMissingElsewhere(c.keyFile) {
		return nil
	}
	level, file, fault := s.faultIn(c, now)
	if fault == "" || level == rule.Warn && c.user == kubelet {
		return nil
	}
	if c.user == "" {
		level = rule.Warn
	}
	if c.made == runningEtcdPair && s.Files[file].Absence != "" {
		return []rule.Finding{unusable(rule.Warn, c.field, file, fault+" The API server cannot start again with this manifest.",
			"Restore it, or move this node to the stored pair with kubeadm upgrade node phase control-plane.")}
	}
	finding := unusable(level, c.field, file, fault, "")
	finding.Advice, finding.Commands = s.howToRemake(c)
	if c.cert.isFromTheFuture(now) {
		finding.Advice, finding.Commands = checkTheClock, ""
	}
	return []rule.Finding{finding}
}

func (s *Snapshot) faultIn(c credential, now time.Time) (level rule.Level, file, fault string) {
	chain := c.cert.Certificates
	if fault := absenceOr(c.cert, len(chain) > 0, "certificate"); fault != "" {
		return rule.Deny, c.certFile, fault
	}
	if fault := absenceOr(c.key, c.key.PublicKey != nil, "private key"); fault != "" {
		return rule.Deny, c.keyFile, fault
	}
	switch authorities := s.Files[c.judge].Certificates; {
	case len(chain) == 0:
		return "", "", ""
	case c.key.PublicKey != nil && !bytes.Equal(c.key.PublicKey, chain[0].RawSubjectPublicKeyInfo):
		return rule.Deny, c.certFile, "does not match the key in " + text.Show(c.keyFile) + "."
	case len(authorities) > 0 && !chainsTo(chain, authorities, now):
		return rule.Deny, c.certFile, foreignIssuer(chain[0], authorities, c.judge)
	case c.made == apiServerPair && s.noKubeconfigTrusts(chain, now):
		return rule.Deny, c.certFile, "was signed by a CA that none of this node's kubeconfigs trusts."
	}
	if level, fault = validity(chain[0], now); level == rule.Deny {
		return level, c.certFile, fault
	}
	// A CA file of which nothing is valid has a finding of its own.
	if authorities := s.Files[cmp.Or(c.judge, s.inPKI("ca.crt"))].Certificates; isCurrent(authorities, now) {
		if ca := outdatedCA(chain, authorities, now); ca != nil {
			_, fault = validity(ca, now)
			return rule.Deny, c.certFile, "depends on the CA " + text.Show(ca.Subject.CommonName) + ", which " + fault
		}
	}
	return level, c.certFile, fault
}

// isCurrent is true for a bundle whose youngest CA is valid now.
func isCurrent(authorities []*x509.Certificate, now time.Time) bool {
	if len(authorities) == 0 {
		return false
	}
	level, _ := validity(youngest(authorities), now)
	return level != rule.Deny
}

func (s *Snapshot) howToRemake(c credential) (advice, commands string) {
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
func (s *Snapshot) isMissingElsewhere(file string) bool {
	return s.Files[file].Absence != "" && slices.ContainsFunc(s.MountedFiles(), func(mounted Setting) bool { return mounted.Value == file })
}

// foreignAuthorities returns the CA files that vouch for none of several certificates. The fault is then more likely the CA's.
func (s *Snapshot) foreignAuthorities(now time.Time) []string {
	judged, accepted := map[string]int{}, map[string]int{}
	var foreign []string
	for _, c := range s.credentials() {
		if authorities := s.Files[c.judge].Certificates; len(authorities) > 0 && len(c.cert.Certificates) > 0 {
			judged[c.judge]++
			if chainsTo(c.cert.Certificates, authorities, now) {
				accepted[c.judge]++
			}
			if judged[c.judge] == 2 {
				foreign = append(foreign, c.judge)
			}
		}
	}
	return slices.DeleteFunc(foreign, func(ca string) bool { return accepted[ca] > 0 })
}

// foreignAuthority also covers a node that has just been given the right CA, and must sign everything again.
func (s *Snapshot) foreignAuthority(ca string, now time.Time) rule.Finding {
	finding := unusable(rule.Deny, path.Base(ca), ca, "signed none of the certificates that it must vouch for on this node.",
		"Compare it with the other control-plane nodes' before you sign anything. If it differs, restore it and its key from one of them.")
	var commands []string
	for _, c := range s.credentials() {
		isServed := c.made == apiServerPair && len(c.cert.Certificates) > 0 && ca == s.inPKI("ca.crt")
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
