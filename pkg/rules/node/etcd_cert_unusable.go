package node

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var etcdCertUnusable = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "etcd-cert-unusable",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An etcd pair does not match, has expired, lacks client usage, or does not chain to the CA file.",
		Doc: `kubeadm join copies the founder's pair once and never refreshes it, so the copies expire unnoticed. The check
warns 30 days ahead. A regenerated CA usually keeps its name, which makes the mismatch hard to see with openssl;
the finding says so where that is the case.`,
	},
	State: func(s *Snapshot, env rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, identity := range s.Config.Identities() {
			findings = append(findings, s.judgeIdentity(identity, env.Now)...)
		}
		return findings
	},
}

func (s *Snapshot) judgeIdentity(identity kubeadmconfig.Identity, now time.Time) []rule.Finding {
	var findings []rule.Finding
	report := func(level rule.Level, about kubeadmconfig.Setting, fault string) {
		if fault != "" {
			message := text.Show(s.Config.HostPathOf(about)) + " " + fault
			findings = append(findings, rule.Finding{Level: level, Field: about.Field, Value: message, Message: message})
		}
	}
	certificates := func(setting kubeadmconfig.Setting) []*x509.Certificate {
		file := s.Files[setting.Value]
		if s.has(setting.Value) && len(file.Certificates) == 0 {
			report(rule.Deny, setting, "holds no PEM certificate that can be parsed. Restore it.")
		} else if len(file.Certificates) > 0 {
			// A bundle lasts as long as its youngest CA, a chain as long as its leaf.
			deciding := file.Certificates[0]
			if setting == identity.CA {
				deciding = youngest(file.Certificates)
			}
			level, fault := validity(deciding, now)
			report(level, setting, fault)
		}
		return file.Certificates
	}

	authorities, chain := certificates(identity.CA), certificates(identity.Cert)
	key := s.Files[identity.Key.Value].PublicKey
	if s.has(identity.Key.Value) && key == nil {
		report(rule.Deny, identity.Key, "holds no PEM private key that can be parsed. Restore it.")
	}
	if len(chain) == 0 {
		return findings
	}
	if key != nil && !bytes.Equal(key, chain[0].RawSubjectPublicKeyInfo) {
		report(rule.Deny, identity.Key, "is not the key of "+text.Show(identity.Cert.Value)+". Restore both from one pair.")
	}
	if identity.IsClient && !allowsClientUse(chain[0]) {
		report(rule.Deny, identity.Cert, "lacks client usage, so etcd would refuse it. Issue it again with clientAuth.")
	}
	if len(authorities) > 0 && !chainsTo(chain, authorities, now) {
		report(rule.Deny, identity.Cert, foreignIssuer(chain[0], authorities, identity.CA.Value)+" Issue it again from the CA that etcd trusts.")
	}
	return findings
}

func (s *Snapshot) has(path string) bool {
	file, read := s.Files[path]
	return read && file.Absence == "" && !file.Unseen
}

func youngest(certificates []*x509.Certificate) *x509.Certificate {
	return slices.MaxFunc(certificates, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
}

func validity(certificate *x509.Certificate, now time.Time) (rule.Level, string) {
	end := certificate.NotAfter.UTC().Format(time.DateOnly)
	switch {
	case now.After(certificate.NotAfter):
		return rule.Deny, "expired on " + end + ". Renew it on every control-plane node: kubeadm never refreshes a copy."
	case now.Before(certificate.NotBefore):
		return rule.Deny, "is not valid before " + certificate.NotBefore.UTC().Format(time.RFC3339) + ". Check this node's clock."
	case now.Add(rule.ExpiryNotice).After(certificate.NotAfter):
		return rule.Warn, "expires on " + end + ". Renew it on every control-plane node."
	}
	return rule.Warn, ""
}

func allowsClientUse(certificate *x509.Certificate) bool {
	usages := certificate.ExtKeyUsage
	return len(usages)+len(certificate.UnknownExtKeyUsage) == 0 ||
		slices.Contains(usages, x509.ExtKeyUsageClientAuth) || slices.Contains(usages, x509.ExtKeyUsageAny)
}

// chainsTo leaves dates and usage aside, which have their own findings.
func chainsTo(chain, authorities []*x509.Certificate, now time.Time) bool {
	options := x509.VerifyOptions{
		Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(),
		CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	for _, authority := range authorities {
		options.Roots.AddCert(authority)
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	leaf := *chain[0]
	leaf.NotBefore, leaf.NotAfter = now, now
	_, err := leaf.Verify(options)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	return err == nil || isInvalid && invalid.Reason == x509.Expired
}

// foreignIssuer ends a sentence about a certificate that does not chain to the CA file.
func foreignIssuer(certificate *x509.Certificate, authorities []*x509.Certificate, caFile string) string {
	issuer := text.Show(certificate.Issuer.CommonName)
	for _, authority := range authorities {
		if authority.Subject.CommonName != certificate.Issuer.CommonName {
			continue
		}
		if authority.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) != nil {
			return fmt.Sprintf("was signed by another CA that is also called %s: the one in %s has the same name and a different key.", issuer, text.Show(caFile))
		}
	}
	return fmt.Sprintf("was signed by %s, and does not chain to %s.", issuer, text.Show(caFile))
}
