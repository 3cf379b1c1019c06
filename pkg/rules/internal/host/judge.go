package host

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"time"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// defect is what is wrong with one file. The zero value is nothing.
type defect struct {
	kind  defectKind
	level rule.Level
	// says ends a sentence that starts with the file.
	file, says string
}

type defectKind int

const (
	none defectKind = iota
	unusableCert
	unusableKey
	wrongUsage
	foreign
	premature
	ending
)

func (d defect) finding(field, advice string) rule.Finding {
	return rule.Finding{Level: d.level, Field: field, Value: d.file, Problem: text.Show(d.file) + " " + d.says, Advice: advice}
}

// judge is the one judge of a certificate, its key and its CA. It gives the first defect, because a new pair mends all.
func (s *Node) judge(c credential, now time.Time) defect {
	chain, authorities := c.cert.Certificates, s.Files[c.judge].Certificates
	switch unusable := cmp.Or(lacking(unusableCert, c.certFile, c.cert), lacking(unusableKey, c.keyFile, c.key)); {
	case unusable.kind != none || len(chain) == 0:
		return unusable
	case c.key.PublicKey != nil && !bytes.Equal(c.key.PublicKey, chain[0].RawSubjectPublicKeyInfo):
		return defect{unusableKey, rule.Deny, c.keyFile, "is not the key of " + text.Show(c.certFile) + "."}
	case c.isClient && !allowsClientUse(chain[0]):
		return defect{wrongUsage, rule.Deny, c.certFile, "lacks client usage, so the server would refuse it."}
	case len(authorities) > 0 && !chainsTo(chain, authorities, now):
		return defect{foreign, rule.Deny, c.certFile, foreignIssuer(chain[0], authorities, c.judge)}
	case c.made == apiServerPair && s.noKubeconfigTrusts(chain, now):
		return defect{foreign, rule.Deny, c.certFile, "was signed by a CA that none of this node's kubeconfigs trusts."}
	}
	own := validity(c.certFile, chain[0], now)
	// A CA file of which nothing is valid has a finding of its own.
	if authorities := s.Files[cmp.Or(c.judge, s.InPKI("ca.crt"))].Certificates; own.level != rule.Deny && isCurrent(authorities, now) {
		if ca := outdatedCA(chain, authorities, now); ca != nil {
			return defect{foreign, rule.Deny, c.certFile, "depends on the CA " + text.Show(ca.Subject.CommonName) + ", which " + validity("", ca, now).says}
		}
	}
	return own
}

// judgeAuthority takes a bundle to last as long as its youngest CA.
func judgeAuthority(path string, file node.File, now time.Time) defect {
	if len(file.Certificates) == 0 {
		return lacking(unusableCert, path, file)
	}
	return validity(path, youngest(file.Certificates), now)
}

// lacking finds that a file is absent, or does not hold its certificate or its key.
func lacking(kind defectKind, path string, file node.File) defect {
	switch {
	case file.Absence != "":
		return defect{kind, rule.Deny, path, file.Absence + "."}
	case file.Unseen:
	case kind == unusableCert && len(file.Certificates) == 0:
		return defect{kind, rule.Deny, path, "holds no PEM certificate that can be parsed."}
	case kind == unusableKey && file.PublicKey == nil:
		return defect{kind, rule.Deny, path, "holds no PEM private key that can be parsed."}
	}
	return defect{}
}

func validity(path string, certificate *x509.Certificate, now time.Time) defect {
	end := certificate.NotAfter.UTC().Format(time.DateOnly)
	switch {
	case now.After(certificate.NotAfter):
		return defect{ending, rule.Deny, path, "expired on " + end + "."}
	case now.Before(certificate.NotBefore):
		return defect{premature, rule.Deny, path, "is not valid before " + certificate.NotBefore.UTC().Format(time.RFC3339) + "."}
	case now.Add(rule.ExpiryNotice).After(certificate.NotAfter):
		return defect{ending, rule.Warn, path, "expires on " + end + "."}
	}
	return defect{}
}

// isCurrent is true for a bundle whose youngest CA is valid now.
func isCurrent(authorities []*x509.Certificate, now time.Time) bool {
	return len(authorities) > 0 && validity("", youngest(authorities), now).level != rule.Deny
}
