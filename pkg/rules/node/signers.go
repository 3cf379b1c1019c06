package node

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/nodereport"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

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
