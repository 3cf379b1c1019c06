package host

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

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
			findings = append(findings, d.onAuthority(fieldOf(use.pod, use.flag)))
		}
	}
	return findings
}

func (d defect) onAuthority(field string) rule.Finding {
	if d.kind == unusableCert {
		return d.finding(field, remedy.KeepSharedKey)
	}
	finding := d.finding(field, remedy.NoCAOnOneNode)
	if d.kind == expiring {
		finding.Problem += " No certificate that it signed works after that."
	}
	return finding
}

// judgeSigner leaves the certificate's own state to judgeAuthorities.
func (s *Node) judgeSigner(now time.Time) []rule.Finding {
	const pod, certFlag, keyFlag = kubeadmconfig.ControllerManager, "cluster-signing-cert-file", "cluster-signing-key-file"
	c := s.CredentialOf(pod, certFlag, keyFlag, "")
	c.CAFile = s.FileOf(apiServer, "client-ca-file")
	switch d := s.judge(c, now); {
	case c.KeyFile == "" || s.isMissingElsewhere(c.KeyFile):
	case len(c.Cert.Certificates) > 1:
		d = defect{kind: unusableCert, level: rule.Deny, file: c.CertFile, says: "is a bundle, so the controller manager exits when it becomes the leader."}
		return []rule.Finding{d.finding(fieldOf(pod, certFlag), remedy.KeepCABundle)}
	case d.kind == foreign:
		d.says = "is not in " + text.Show(c.CAFile) + ", so the API server would refuse the kubelets' next certificates."
		return []rule.Finding{d.finding(fieldOf(pod, certFlag), remedy.KeepAllCAs)}
	case d.kind == unusableKey:
		d.says += " The controller manager signs the kubelets' certificates with it, and does not start without it."
		return []rule.Finding{d.finding(fieldOf(pod, keyFlag), remedy.KeepSharedKey)}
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
				findings = append(findings, d.finding(fieldOf(use.pod, use.flag), remedy.KeepSharedKey))
			}
			seen.Insert(file)
		}
	}
	managers := s.FileOf(kubeadmconfig.ControllerManager, managersFlag)
	switch tokens, key := s.tokenTrust(), s.Files[managers].PublicKey; {
	case tokens == nil:
	case tokens.Refuses(tokens):
		d := defect{kind: foreign, level: rule.Deny, file: s.FileOf(apiServer, signingFlag), says: "does not match any key in " + text.List(s.FilesOf(apiServer, acceptedFlag)) + ", so this API server refuses its own tokens."}
		findings = append(findings, d.finding(fieldOf(apiServer, signingFlag), remedy.KeepTokenKeys))
	case key != nil && !slices.Contains(tokens.Accepts, facts.KeyDigest(key)):
		d := defect{kind: foreign, level: rule.Warn, file: managers, says: "is no key that the API server accepts, so the tokens that the controller manager puts into Secrets would be refused."}
		findings = append(findings, d.finding(fieldOf(kubeadmconfig.ControllerManager, managersFlag), remedy.KeepTokenKeys))
	}
	return findings
}

func (s *Node) judgeEncryption() []rule.Finding {
	d := defect{kind: unusableKey, level: rule.Deny, file: s.FileOf(apiServer, encryptionFlag), says: s.EncryptionFault + ", so the API server would exit at its next start."}
	switch name := s.Encryption.RepeatedName(); {
	case s.EncryptionFault != "" && !s.isMissingElsewhere(d.file):
		return []rule.Finding{d.finding(facts.EncryptionField, remedy.KeepServerRunning)}
	case name != "":
		d.says = "has two secrets called " + name + ", which makes about one value in 255 unreadable."
		return []rule.Finding{d.finding(facts.EncryptionField, remedy.KeepEncryptionKeys)}
	}
	return nil
}
