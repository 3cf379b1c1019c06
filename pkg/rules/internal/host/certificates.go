package host

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/text"
)

func youngest(certificates []*x509.Certificate) *x509.Certificate {
	return slices.MaxFunc(certificates, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
}

func allowsClientUse(certificate *x509.Certificate) bool {
	usages := certificate.ExtKeyUsage
	return len(usages)+len(certificate.UnknownExtKeyUsage) == 0 ||
		slices.Contains(usages, x509.ExtKeyUsageClientAuth) || slices.Contains(usages, x509.ExtKeyUsageAny)
}

// chainsTo leaves dates and usage aside, which have their own findings.
func chainsTo(chain, authorities []*x509.Certificate, now time.Time) bool {
	return verify(chain, authorities, now) == nil || outdatedCA(chain, authorities, now) != nil
}

// outdatedCA returns the CA above a certificate that is not valid now, if the certificate has no way around it.
func outdatedCA(chain, authorities []*x509.Certificate, now time.Time) *x509.Certificate {
	if invalid, is := errors.AsType[x509.CertificateInvalidError](verify(chain, authorities, now)); is && invalid.Reason == x509.Expired {
		return invalid.Cert
	}
	return nil
}

func verify(chain, authorities []*x509.Certificate, now time.Time) error {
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
	return err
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
