package host

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const restoreFromANode = "Restore it from another control-plane node."

func (s *Node) judgeAuthorities(now time.Time) []rule.Finding {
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
		if d := judgeAuthority(file, s.File(file), now); d.kind != none {
			findings = append(findings, d.finding(fieldOf(use.pod, use.flag), adviceOnAuthority(d)))
		}
	}
	return findings
}

func adviceOnAuthority(d defect) string {
	if d.kind == unusableCert {
		return restoreFromANode
	}
	return checkTheClock + " If that is right, the CA has to be rotated on all control-plane nodes together."
}

// judgeSigner leaves the certificate's own state to judgeAuthorities.
func (s *Node) judgeSigner(now time.Time) []rule.Finding {
	const pod, certFlag, keyFlag = kubeadmconfig.ControllerManager, "cluster-signing-cert-file", "cluster-signing-key-file"
	c := credential{certFile: s.FileOf(pod, certFlag), keyFile: s.FileOf(pod, keyFlag), judge: s.FileOf(apiServer, "client-ca-file")}
	c.cert, c.key = s.File(c.certFile), s.File(c.keyFile)
	switch d := s.judge(c, now); {
	case c.keyFile == "" || s.isMissingElsewhere(c.keyFile):
	case len(c.cert.Certificates) > 1:
		d = defect{unusableCert, rule.Deny, c.certFile, "is a bundle, so the controller manager exits when it becomes the leader."}
		return []rule.Finding{d.finding(fieldOf(pod, certFlag), "Leave the bundle as it is. Put the one CA that signs into a file of its own, and name that in --"+certFlag+".")}
	case d.kind == foreign:
		d.says = "is not in " + text.Show(c.judge) + ", so the API server would refuse the kubelets' next certificates."
		return []rule.Finding{d.finding(fieldOf(pod, certFlag), "Sign with a CA that every API server accepts.")}
	case d.kind == unusableKey:
		d.says += " The controller manager needs it to sign."
		return []rule.Finding{d.finding(fieldOf(pod, keyFlag), restoreFromANode)}
	}
	return nil
}

func (s *Node) judgeTokenKeys() []rule.Finding {
	const signingFlag, acceptedFlag, managersFlag = "service-account-signing-key-file", "service-account-key-file", "service-account-private-key-file"
	var findings []rule.Finding
	seen := sets.New[string]()
	for _, use := range []struct{ pod, flag string }{{apiServer, signingFlag}, {apiServer, acceptedFlag}, {kubeadmconfig.ControllerManager, managersFlag}} {
		for _, file := range s.FilesOf(use.pod, use.flag) {
			d := lacking(unusableKey, file, s.File(file))
			if d.kind != none && !seen.Has(file) && !s.isMissingElsewhere(file) && (use.flag != acceptedFlag || s.Files[file].PublicKeys == nil) {
				d.says = strings.Replace(d.says, "private key", "key", 1)
				findings = append(findings, d.finding(fieldOf(use.pod, use.flag), restoreFromANode+" Do not make a new one: the other nodes would refuse its tokens."))
			}
			seen.Insert(file)
		}
	}
	managers := s.FileOf(kubeadmconfig.ControllerManager, managersFlag)
	switch tokens, key := s.tokenTrust(), s.Files[managers].PublicKey; {
	case tokens == nil:
	case tokens.Refuses(tokens):
		d := defect{foreign, rule.Deny, s.FileOf(apiServer, signingFlag), "does not match any key in " + text.List(s.FilesOf(apiServer, acceptedFlag)) + ", so this API server refuses its own tokens."}
		findings = append(findings, d.finding(fieldOf(apiServer, signingFlag), "Restore both from another control-plane node, and restart the API server and the controller manager."))
	case key != nil && !slices.Contains(tokens.Accepts, facts.KeyDigest(key)):
		d := defect{foreign, rule.Warn, managers, "is no key that the API server accepts, so the tokens that the controller manager puts into Secrets would be refused."}
		findings = append(findings, d.finding(fieldOf(kubeadmconfig.ControllerManager, managersFlag), "Give it the API server's signing key."))
	}
	return findings
}
