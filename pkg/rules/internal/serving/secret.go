package serving

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	// NamePrefix starts the key of each annotation that holds a name.
	NamePrefix       = "listener.cattle.io/cn-"
	staticAnnotation = "listener.cattle.io/static"
)

// Secret is what the rules read of a serving Secret. It holds no key material.
type Secret struct {
	// names are the values of the name annotations, sorted. Servers decide from these, not from the certificate.
	names  []string
	static bool
	// certificate is nil if there is none that parses.
	certificate *certificate
	// faultyField and fault say why a server could not load the key pair.
	faultyField, fault string
	pairSum, keySum    facts.Digest
	// chain is the certificates in DER, and isUnchecked is true if Go does not know their algorithm.
	chain       [][]byte
	isUnchecked bool
	signing     facts.Signing
}

type certificate struct {
	names               nameSet
	issuer              string
	notBefore, notAfter time.Time
	startsWithCA        bool
}

// Summarize reads a Secret whose certificate was last written by the given field manager.
func Summarize(object *corev1.Secret, writer string) *Secret {
	secret := &Secret{static: object.Annotations[staticAnnotation] == "true"}
	for key, name := range object.Annotations {
		if !strings.HasPrefix(key, NamePrefix) {
			continue
		}
		secret.names = append(secret.names, text.WithoutKey(name))
	}
	slices.Sort(secret.names)
	secret.names = slices.Compact(secret.names)

	certPEM, keyPEM := object.Data[corev1.TLSCertKey], object.Data[corev1.TLSPrivateKeyKey]
	secret.pairSum = digest(certPEM, keyPEM)
	leaf := secret.load(certPEM, keyPEM)
	if leaf == nil {
		return secret
	}

	secret.certificate = &certificate{
		names: newNameSet(leaf.DNSNames), issuer: text.WithoutKey(leaf.Issuer.CommonName),
		notBefore: leaf.NotBefore, notAfter: leaf.NotAfter,
	}
	for _, address := range leaf.IPAddresses {
		secret.certificate.names.add(address.String())
	}
	secret.keySum = digest(leaf.RawSubjectPublicKeyInfo)
	// This is the date as DER has it, which saves parsing the CA at every write.
	start := []byte(leaf.NotBefore.UTC().Format("060102150405Z"))
	secret.certificate.startsWithCA = len(secret.chain) > 1 && bytes.Contains(secret.chain[1], start)
	secret.signing = facts.Signing{
		Certificate: digest(leaf.Raw),
		Content:     digest([]byte(secret.joinedNames()), leaf.RawSubjectPublicKeyInfo),
		Issuer:      digest(leaf.RawIssuer, leaf.AuthorityKeyId),
		Writer:      writer,
	}
	secret.signing.Revision, _ = strconv.ParseUint(object.ResourceVersion, 10, 64)
	return secret
}

// load tries the key pair as a server would. The libraries' errors may quote input, so none is kept.
func (s *Secret) load(certPEM, keyPEM []byte) *x509.Certificate {
	if len(certPEM)+len(keyPEM) > chain.MaxBytes {
		s.faultyField, s.fault = certificateField, fmt.Sprintf("The key pair is over %d KiB", chain.MaxBytes>>10)
		return nil
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	s.chain = pair.Certificate
	// An importer's GODEBUG setting can leave Leaf out.
	if err == nil && pair.Leaf != nil {
		return pair.Leaf
	}
	leaf := firstCertificate(certPEM)
	_, keyErr := keyutil.ParsePrivateKeyPEM(keyPEM)
	switch {
	case err == nil:
	case leaf != nil && chain.HasUnknownAlgorithm(certPEM) && chain.HasUnknownAlgorithm(keyPEM):
		s.isUnchecked = true
	case leaf == nil:
		s.faultyField, s.fault = certificateField, "It does not hold a PEM certificate that can be parsed"
	case keyErr != nil:
		s.faultyField, s.fault = keyField, "It does not hold a PEM private key that can be parsed"
	default:
		s.faultyField, s.fault = keyField, "The key does not match the certificate"
	}
	return leaf
}

func firstCertificate(data []byte) *x509.Certificate {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			leaf, _ := x509.ParseCertificate(block.Bytes)
			return leaf
		}
	}
	return nil
}

// SamePair reports whether both hold the same certificate chain and key.
func (s *Secret) SamePair(other *Secret) bool { return s.pairSum == other.pairSum }

// Equal reports whether the two differ in nothing that a rule reads.
func (s *Secret) Equal(other *Secret) bool {
	return s.SamePair(other) && s.static == other.static && slices.Equal(s.names, other.names)
}

func (s *Secret) loads() bool { return s.fault == "" }

// Expiry returns when the certificate expires, or zero if there is none.
func (s *Secret) Expiry() time.Time {
	if s.certificate == nil {
		return time.Time{}
	}
	return s.certificate.notAfter
}

func (s *Secret) usableAt(now time.Time) bool {
	return s.loads() && now.Before(s.certificate.notAfter) && !s.isPremature(now)
}

// Clocks may differ by this much without harm: the certificate is valid before a client has given up.
const clockTolerance = 10 * time.Minute

func (s *Secret) isPremature(now time.Time) bool {
	return s.certificate != nil && s.certificate.notBefore.Sub(now) >= clockTolerance
}

// Lists reports whether a name is among the annotations.
func (s *Secret) Lists(name string) bool {
	_, found := slices.BinarySearch(s.names, name)
	return found
}

func (s *Secret) joinedNames() string { return strings.Join(s.names, "\n") }

func digest(parts ...[]byte) facts.Digest {
	sum := sha256.Sum256(bytes.Join(parts, []byte{0}))
	return facts.Digest(sum[:])
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// NotChecked says what the rules could not judge of a Secret with this name.
func (s *Secret) NotChecked(name string) []rule.NotChecked {
	if !s.isUnchecked {
		return nil
	}
	return []rule.NotChecked{{
		Subject: name,
		Reason: "certlatch does not know the algorithm of the key in " + name +
			", so it did not match that key with its certificate.",
		Remedy: "Use a newer certlatch.",
	}}
}
