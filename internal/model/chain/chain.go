// Package chain follows a certificate to its CAs.
package chain

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"time"
)

// MaxBytes bounds the PEM that is parsed, because a certificate made of tiny SANs takes 50 times its size
// in memory. Go's TLS clients refuse a chain of 256 KiB, which is 347 KiB as PEM.
const MaxBytes = 384 << 10

// Youngest returns the CA that expires last. A bundle is usable until then.
func Youngest(certificates []*x509.Certificate) *x509.Certificate {
	return slices.MaxFunc(certificates, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
}

// LeadsTo reports whether the first of certs chains to one of the authorities, through the others.
// It ignores dates and usage, which have their own findings.
func LeadsTo(certs, authorities []*x509.Certificate, now time.Time) bool {
	return verify(certs, authorities, now) == nil || OutdatedCA(certs, authorities, now) != nil
}

// OutdatedCA returns the CA above a certificate that is not valid now, if the certificate has no way around it.
func OutdatedCA(certs, authorities []*x509.Certificate, now time.Time) *x509.Certificate {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](verify(certs, authorities, now))
	if isInvalid && invalid.Reason == x509.Expired {
		return invalid.Cert
	}
	return nil
}

func verify(certs, authorities []*x509.Certificate, now time.Time) error {
	options := x509.VerifyOptions{
		Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(),
		CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	for _, authority := range authorities {
		options.Roots.AddCert(authority)
	}
	for _, intermediate := range certs[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	leaf := *certs[0]
	leaf.NotBefore, leaf.NotAfter = now, now
	_, err := leaf.Verify(options)
	return err
}

// IsCurrent is true for a bundle whose youngest CA is valid now.
func IsCurrent(authorities []*x509.Certificate, now time.Time) bool {
	return len(authorities) > 0 && !now.After(Youngest(authorities).NotAfter) && !now.Before(Youngest(authorities).NotBefore)
}

// HasUnknownAlgorithm is true for PEM with a key or a signature that this build of Go cannot check, such as ML-DSA.
func HasUnknownAlgorithm(data []byte) bool {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		var err error
		switch block.Type {
		case "CERTIFICATE":
			c, _ := x509.ParseCertificate(block.Bytes)
			if c != nil && (c.PublicKeyAlgorithm == x509.UnknownPublicKeyAlgorithm ||
				c.SignatureAlgorithm == x509.UnknownSignatureAlgorithm) {
				return true
			}
		case "PRIVATE KEY":
			_, err = x509.ParsePKCS8PrivateKey(block.Bytes)
		case "PUBLIC KEY":
			_, err = x509.ParsePKIXPublicKey(block.Bytes)
		}
		// The package has no type for these two errors.
		if err != nil && strings.Contains(err.Error(), "unknown") && strings.Contains(err.Error(), "algorithm") {
			return true
		}
	}
	return false
}
