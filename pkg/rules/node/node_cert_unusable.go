package node

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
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
	if len(c.cert.Certificates) > 0 && now.Before(c.cert.Certificates[0].NotBefore) {
		finding.Advice, finding.Commands = "Check this node's clock.", ""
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
	var names []string
	if c.made == apiServerPair {
		names = s.namesToSign(c.cert, s.apiServerNames())
	}
	commands = s.remake(c.made, c.certFile, c.keyFile, names)
	advice = "If this node's CA is the same as the other nodes', make it again with these commands, which keep the old one as a backup."
	if commands == "" {
		advice = "Have it signed again by the CA that the other nodes use. kubeadm cannot do that here."
	}
	switch c.user {
	case "":
	case kubelet:
		advice += " " + restartKubelet
	default:
		advice += " Then restart " + c.user + "."
	}
	return advice, commands
}

const restartKubelet = "Then move /var/lib/kubelet/pki/kubelet-client-current.pem away, restart the kubelet, and run kubeadm init phase kubelet-finalize all."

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

const restoreFromANode = "Restore it from another control-plane node."

func (s *Snapshot) judgeAuthorities(now time.Time) []rule.Finding {
	var findings []rule.Finding
	var seen []string
	for _, use := range []struct{ pod, flag string }{
		{kubeadmconfig.APIServer, "client-ca-file"}, {kubeadmconfig.APIServer, "requestheader-client-ca-file"}, {kubeadmconfig.APIServer, "kubelet-certificate-authority"},
		{kubeadmconfig.ControllerManager, "client-ca-file"}, {kubeadmconfig.ControllerManager, "requestheader-client-ca-file"},
		{kubeadmconfig.ControllerManager, "root-ca-file"}, {kubeadmconfig.ControllerManager, "cluster-signing-cert-file"},
	} {
		file := s.FileOf(use.pod, use.flag)
		if file == "" || slices.Contains(seen, file) || s.isMissingElsewhere(file) {
			continue
		}
		seen = append(seen, file)
		if level, fault, advice := faultInAuthority(s.Files[file], now); fault != "" {
			findings = append(findings, unusable(level, fieldOf(use.pod, use.flag), file, fault, advice))
		}
	}
	return findings
}

func faultInAuthority(file File, now time.Time) (level rule.Level, fault, advice string) {
	if len(file.Certificates) == 0 {
		return rule.Deny, absenceOr(file, false, "certificate"), restoreFromANode
	}
	// A bundle lasts as long as its youngest CA.
	level, fault = validity(youngest(file.Certificates), now)
	return level, fault, "Check this node's clock. If that is right, the CA has to be rotated on all control-plane nodes together."
}

func (s *Snapshot) judgeSigner(now time.Time) []rule.Finding {
	const pod, certFlag, keyFlag = kubeadmconfig.ControllerManager, "cluster-signing-cert-file", "cluster-signing-key-file"
	certFile, keyFile := s.FileOf(pod, certFlag), s.FileOf(pod, keyFlag)
	certificates, key := s.Files[certFile].Certificates, s.Files[keyFile]
	if len(certificates) == 0 || keyFile == "" || s.isMissingElsewhere(keyFile) {
		return nil
	}
	if len(certificates) > 1 {
		return []rule.Finding{unusable(rule.Deny, fieldOf(pod, certFlag), certFile, "is a bundle, so the controller manager exits when it becomes the leader.",
			"Leave the bundle as it is. Put the one CA that signs into a file of its own, and name that in --"+certFlag+".")}
	}
	clientCA := s.FileOf(kubeadmconfig.APIServer, "client-ca-file")
	if trusted := s.Files[clientCA].Certificates; len(trusted) > 0 && !chainsTo(certificates, trusted, now) {
		return []rule.Finding{unusable(rule.Deny, fieldOf(pod, certFlag), certFile, "is not in "+text.Show(clientCA)+", so the API server would refuse the kubelets' next certificates.",
			"Sign with a CA that every API server accepts. In a rotation, add the new CA to the API servers' client CA files first.")}
	}
	fault := absenceOr(key, key.PublicKey != nil, "private key")
	if key.PublicKey != nil && !bytes.Equal(key.PublicKey, certificates[0].RawSubjectPublicKeyInfo) {
		fault = "is not the key of " + text.Show(certFile) + "."
	}
	if fault == "" {
		return nil
	}
	return []rule.Finding{unusable(rule.Deny, fieldOf(pod, keyFlag), keyFile, fault+" The controller manager needs it to sign.", restoreFromANode)}
}

func (s *Snapshot) judgeTokenKeys() []rule.Finding {
	const signingFlag, acceptedFlag = "service-account-signing-key-file", "service-account-key-file"
	var findings []rule.Finding
	var seen []string
	check := func(pod, flag, what string, holds func(File) bool) {
		for _, file := range s.FilesOf(pod, flag) {
			if fault := absenceOr(s.Files[file], holds(s.Files[file]), what); fault != "" && !s.isMissingElsewhere(file) && !slices.Contains(seen, file) {
				findings = append(findings, unusable(rule.Deny, fieldOf(pod, flag), file, fault, restoreFromANode+" Do not make a new one: the other nodes would refuse its tokens."))
			}
			seen = append(seen, file)
		}
	}
	holdsPrivateKey := func(file File) bool { return file.PublicKey != nil }
	check(kubeadmconfig.APIServer, signingFlag, "private key", holdsPrivateKey)
	check(kubeadmconfig.APIServer, acceptedFlag, "public key", func(file File) bool { return len(file.PublicKeys) > 0 })
	check(kubeadmconfig.ControllerManager, "service-account-private-key-file", "private key", holdsPrivateKey)

	if tokens := s.tokenTrust(); tokens != nil && tokens.Refuses(tokens) {
		findings = append(findings, unusable(rule.Deny, fieldOf(kubeadmconfig.APIServer, signingFlag), s.FileOf(kubeadmconfig.APIServer, signingFlag),
			fmt.Sprintf("does not match any key in %s, so this API server refuses its own tokens.", text.List(s.FilesOf(kubeadmconfig.APIServer, acceptedFlag))),
			"Restore both from another control-plane node, and restart the API server and the controller manager."))
		return findings
	}
	const managersFlag = "service-account-private-key-file"
	file := s.FileOf(kubeadmconfig.ControllerManager, managersFlag)
	if tokens, key := s.tokenTrust(), s.Files[file].PublicKey; tokens != nil && key != nil && !slices.Contains(tokens.Accepts, nodereport.Digest(key)) {
		findings = append(findings, unusable(rule.Warn, fieldOf(kubeadmconfig.ControllerManager, managersFlag), file,
			"is no key that the API server accepts, so the tokens that the controller manager puts into Secrets would be refused.", "Give it the API server's signing key."))
	}
	return findings
}

// judgeKubeconfigs covers all of a kubeconfig but its client certificate.
func (s *Snapshot) judgeKubeconfigs(now time.Time) []rule.Finding {
	served := s.Files[s.FileOf(kubeadmconfig.APIServer, "tls-cert-file")].Certificates
	var findings []rule.Finding
	for _, file := range s.KubeconfigFiles() {
		k, read := s.Kubeconfigs[file]
		user, made := s.userOf(file)
		var fault string
		switch {
		case !read || k.Unseen || k.Absence != "" && !s.mustExist(file):
		case k.Absence != "":
			fault = k.Absence + "."
		case k.Fault != "":
			fault = "cannot be used: " + k.Fault + "."
		case !k.VerifiesServer:
		case len(k.CA.Certificates) == 0 && k.CA.isSeen():
			fault = "has no CA that can be read."
		case len(k.CA.Certificates) > 0 && !isCurrent(k.CA.Certificates, now) && isCurrent(s.Files[s.inPKI("ca.crt")].Certificates, now):
			_, fault = validity(youngest(k.CA.Certificates), now)
			fault = "has a copy of the CA that " + fault
		case s.distrusts(k, served, now) && !s.noKubeconfigTrusts(served, now):
			fault = "does not trust the CA that signed this node's API server certificate."
		}
		if fault == "" {
			continue
		}
		finding := unusable(rule.Deny, path.Base(file), file, fault, "")
		finding.Advice, finding.Commands = s.howToRemake(credential{user: user, made: made})
		if user == "" {
			finding.Level = rule.Warn
		}
		findings = append(findings, finding)
	}
	return findings
}

// mustExist is true for a static pod's kubeconfig. A root without any kubeconfig is a partial copy of a node.
func (s *Snapshot) mustExist(file string) bool {
	user, _ := s.userOf(file)
	return user != "" && user != kubelet && s.hasAKubeconfig()
}

func (s *Snapshot) hasAKubeconfig() bool {
	return slices.ContainsFunc(s.KubeconfigFiles(), func(file string) bool {
		k, read := s.Kubeconfigs[file]
		return read && k.Absence == ""
	})
}

// distrusts is false where the kubeconfig may be shown another certificate than this one.
func (s *Snapshot) distrusts(k Kubeconfig, served []*x509.Certificate, now time.Time) bool {
	return s.reachesThisServer(k) && len(served) > 0 && len(k.CA.Certificates) > 0 && !chainsTo(served, k.CA.Certificates, now)
}

// noKubeconfigTrusts is true if several kubeconfigs judge the API server's certificate, and all refuse it.
func (s *Snapshot) noKubeconfigTrusts(served []*x509.Certificate, now time.Time) bool {
	refusals := 0
	for _, k := range s.Kubeconfigs {
		switch {
		case s.distrusts(k, served, now):
			refusals++
		case s.reachesThisServer(k) && len(k.CA.Certificates) > 0:
			return false
		}
	}
	return refusals > 1
}

// earliestExpiry is that of the certificates that the components use, or zero.
func (s *Snapshot) earliestExpiry() time.Time {
	var files []File
	for _, file := range s.KeyFiles() {
		files = append(files, s.Files[file])
	}
	for _, file := range s.Config.Files() {
		files = append(files, s.Files[file.Value])
	}
	for _, c := range s.credentials() {
		if c.user != "" && c.user != kubelet {
			files = append(files, c.cert)
		}
	}
	var earliest time.Time
	for _, file := range files {
		if len(file.Certificates) > 0 && !expiry(file.Certificates).After(cmp.Or(earliest, expiry(file.Certificates))) {
			earliest = expiry(file.Certificates)
		}
	}
	return earliest.UTC()
}
