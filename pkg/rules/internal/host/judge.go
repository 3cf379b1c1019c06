package host

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"time"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// defect is what is wrong with one file. The zero value is nothing.
type defect struct {
	kind  defectKind
	level rule.Level
	// says ends a sentence that starts with the file.
	file, says string
	// isAhead is true for an expiry that has not come yet.
	isAhead bool
}

type defectKind int

const (
	none defectKind = iota
	unusableCert
	unusableKey
	wrongUsage
	foreign
	premature
	expiring
)

func (d defect) finding(field string, steps ...remedy.Step) rule.Finding {
	return rule.Finding{
		Level: d.level, Field: field, Value: d.file, Files: []string{d.file}, Problem: text.Show(d.file) + " " + d.says, Plans: remedy.FirstOf(steps...),
	}
}

// judge is the one judge of a certificate, its key and its CA. It gives the first defect, because a new key pair ends them all.
func (s *Node) judge(c node.Credential, now time.Time) defect {
	certs, authorities := c.Cert.Certificates, s.Files[c.CAFile].Certificates
	switch unusable := cmp.Or(lacking(unusableCert, c.CertFile, c.Cert), lacking(unusableKey, c.KeyFile, c.Key)); {
	case unusable.kind != none || len(certs) == 0:
		return unusable
	case c.Key.PublicKey != nil && !bytes.Equal(c.Key.PublicKey, certs[0].RawSubjectPublicKeyInfo):
		return defect{kind: unusableKey, level: rule.Deny, file: c.KeyFile, says: "is not the key of " + text.Show(c.CertFile) + "."}
	case c.IsClient && !allowsClientUse(certs[0]):
		return defect{kind: wrongUsage, level: rule.Deny, file: c.CertFile, says: "lacks client usage, so the server would refuse it."}
	case len(authorities) > 0 && !chain.LeadsTo(certs, authorities, now):
		return defect{kind: foreign, level: rule.Deny, file: c.CertFile, says: foreignIssuer(certs[0], authorities, c.CAFile)}
	case c.Field == fieldOf(apiServer, "tls-cert-file") && s.noKubeconfigTrusts(certs, now):
		return defect{kind: foreign, level: rule.Deny, file: c.CertFile, says: "was signed by a CA that none of this node's kubeconfigs trusts."}
	}
	own := validity(c.CertFile, certs[0], now, rule.ExpiryNotice)
	// A CA file of which nothing is valid has a finding of its own.
	if authorities := s.Files[cmp.Or(c.CAFile, s.InPKI("ca.crt"))].Certificates; own.level != rule.Deny && chain.IsCurrent(authorities, now) {
		if ca := chain.OutdatedCA(certs, authorities, now); ca != nil {
			return defect{kind: foreign, level: rule.Deny, file: c.CertFile, says: "depends on the CA " + text.Show(ca.Subject.CommonName) + ", which " + validity("", ca, now, 0).says}
		}
	}
	return own
}

// A CA is rotated on all nodes together, which takes planning.
const caNotice = 360 * 24 * time.Hour

// judgeAuthority takes a bundle to last as long as its youngest CA.
func judgeAuthority(path string, file node.File, now time.Time) defect {
	if len(file.Certificates) == 0 {
		return lacking(unusableCert, path, file)
	}
	return validity(path, chain.Youngest(file.Certificates), now, caNotice)
}

// lacking finds that a file is absent, or does not hold its certificate or its key.
func lacking(kind defectKind, path string, file node.File) defect {
	switch {
	case file.Absence != "":
		return defect{kind: kind, level: rule.Deny, file: path, says: file.Absence + "."}
	case file.Unseen:
	case kind == unusableCert && len(file.Certificates) == 0:
		return defect{kind: kind, level: rule.Deny, file: path, says: "holds no PEM certificate that can be parsed."}
	case kind == unusableKey && file.PublicKey == nil:
		return defect{kind: kind, level: rule.Deny, file: path, says: "holds no PEM private key that can be parsed."}
	}
	return defect{}
}

func validity(path string, certificate *x509.Certificate, now time.Time, notice time.Duration) defect {
	end := certificate.NotAfter.UTC().Format(time.DateOnly)
	switch {
	case now.After(certificate.NotAfter):
		return defect{kind: expiring, level: rule.Deny, file: path, says: "expired on " + end + "."}
	case now.Before(certificate.NotBefore):
		return defect{kind: premature, level: rule.Deny, file: path, says: "is not valid before " + certificate.NotBefore.UTC().Format(time.RFC3339) + "."}
	case now.Add(notice).After(certificate.NotAfter):
		return defect{kind: expiring, level: rule.Warn, file: path, says: "expires on " + end + ".", isAhead: true}
	}
	return defect{}
}
