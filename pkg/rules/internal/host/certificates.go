package host

import (
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/text"
)

func allowsClientUse(certificate *x509.Certificate) bool {
	usages := certificate.ExtKeyUsage
	return len(usages)+len(certificate.UnknownExtKeyUsage) == 0 ||
		slices.Contains(usages, x509.ExtKeyUsageClientAuth) || slices.Contains(usages, x509.ExtKeyUsageAny)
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
