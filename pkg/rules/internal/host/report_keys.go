package host

import (
	"crypto/x509"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// keys returns what this server signs and encrypts with, and what it accepts. It is nil without an API server's manifest.
func (s *Node) keys() *facts.Keys {
	if s.APIServer() == nil {
		return nil
	}
	served := s.Files[s.FileOf(apiServer, "tls-cert-file")]
	clientCA := s.Files[s.FileOf(apiServer, "client-ca-file")]
	clients := []node.File{served, s.Files[s.FileOf(kubeadmconfig.ControllerManager, "cluster-signing-cert-file")]}
	kubeconfigs, certificates := map[string]time.Time{}, map[string]string{}
	for _, c := range s.Credentials() {
		if c.Component != "" && c.Field != fieldOf(apiServer, "proxy-client-cert-file") && c.Field != fieldOf(apiServer, "etcd-certfile") {
			clients = append(clients, c.Cert)
		}
		// A certificate that a kubeconfig only names is loaded again by itself.
		if k, embeds := s.Kubeconfigs[c.CertFile]; embeds && c.Component != "" && len(c.Cert.Certificates) > 0 {
			kubeconfigs[c.Component] = certificateChanged(k)
			certificates[c.Component] = facts.KeyDigest(c.Cert.Certificates[0].Raw)
		}
	}

	keys := &facts.Keys{
		Tokens:       s.tokenTrust(),
		ClusterCA:    trustIn(clientCA, clients...),
		FrontProxyCA: s.trustOf(apiServer, "requestheader-client-ca-file", "proxy-client-cert-file"),
		EtcdCA:       s.trustOf(apiServer, "etcd-cafile", "etcd-certfile"),
		Encryption:   s.Encryption,
		ServingCAs:   vouchers(served, clientCA),
		TokenFiles:   map[string][]string{},
		Changed:      s.lastChange(!s.ReloadsEncryption(), s.FilesOf(apiServer, "service-account-key-file"), s.FilesOf(apiServer, "service-account-signing-key-file")),
		Since:        s.lastChange(true, s.KeyFiles()),
		Clients:      certificates,
		Format:       1,
		Kubeconfigs:  kubeconfigs,
	}
	if !s.ReloadsEncryption() {
		keys.EncryptionUnknownBefore = latest(s.EncryptionModified)
	}
	if s.Etcd() != nil {
		keys.EtcdCA = s.trustOf(kubeadmconfig.Etcd, "peer-trusted-ca-file", "peer-cert-file")
	}
	for _, file := range slices.Concat(s.FilesOf(apiServer, "service-account-key-file"), s.SpareTokenKeys) {
		if public := s.Files[file].PublicKeys; len(public) > 0 && mayPublish(file) {
			keys.TokenFiles[file] = digests(public)
		}
	}
	return keys
}

// tokenTrust is nil unless every file could be read.
func (s *Node) tokenTrust() *facts.Trust {
	signing := s.Files[s.FileOf(apiServer, "service-account-signing-key-file")].PublicKey
	var accepted [][]byte
	for _, file := range s.FilesOf(apiServer, "service-account-key-file") {
		if len(s.Files[file].PublicKeys) == 0 {
			return nil
		}
		accepted = append(accepted, s.Files[file].PublicKeys...)
	}
	if signing == nil || accepted == nil {
		return nil
	}
	return &facts.Trust{Issues: [][]string{{facts.KeyDigest(signing)}}, Accepts: digests(accepted)}
}

func (s *Node) trustOf(pod, caFlag, certFlag string) *facts.Trust {
	return trustIn(s.Files[s.FileOf(pod, caFlag)], s.Files[s.FileOf(pod, certFlag)])
}

// trustIn leaves out a certificate that does not chain to the CA file. That is this node's own finding, and no dispute between nodes.
func trustIn(ca node.File, certificates ...node.File) *facts.Trust {
	if len(ca.Certificates) == 0 {
		return nil
	}
	trust := &facts.Trust{Issues: [][]string{}, Accepts: digestsOf(ca.Certificates)}
	for _, certificate := range certificates {
		certs := vouchers(certificate, ca)
		isListed := slices.ContainsFunc(trust.Issues, func(other []string) bool { return slices.Equal(other, certs) })
		if facts.Overlap(certs, trust.Accepts) && !isListed {
			trust.Issues = append(trust.Issues, certs)
		}
	}
	return trust
}

// vouchers returns the digests of every CA above a certificate, by key, in its own file or in the CA file.
func vouchers(certificate, ca node.File) []string {
	if len(certificate.Certificates) == 0 {
		return nil
	}
	pool := slices.Concat(certificate.Certificates[1:], ca.Certificates)
	// Each of them may be tried against each other one.
	pool = pool[:min(len(pool), maxCAs)]
	found := []*x509.Certificate{certificate.Certificates[0]}
	for i := 0; i < len(found); i++ {
		for _, parent := range pool {
			if !slices.Contains(found, parent) && slices.Equal(found[i].RawIssuer, parent.RawSubject) && found[i].CheckSignatureFrom(parent) == nil {
				found = append(found, parent)
			}
		}
	}
	return digestsOf(found[1:])
}

const maxCAs = 200

func digestsOf(certificates []*x509.Certificate) []string {
	var keys [][]byte
	for _, certificate := range certificates {
		keys = append(keys, certificate.RawSubjectPublicKeyInfo)
	}
	return digests(keys)
}

func digests(publicKeys [][]byte) []string {
	all := sets.New[string]()
	for _, key := range publicKeys {
		all.Insert(facts.KeyDigest(key))
	}
	return sets.List(all)
}

func (s *Node) lastChange(withEncryption bool, files ...[]string) (last time.Time) {
	if withEncryption {
		last = s.EncryptionModified
	}
	for _, file := range slices.Concat(files...) {
		last = latest(last, s.Files[file].Modified)
	}
	return latest(last)
}

// latest is in whole seconds, like a report's own time.
func latest(times ...time.Time) time.Time {
	return slices.MaxFunc(times, time.Time.Compare).UTC().Truncate(time.Second)
}

// certificateChanged is when a kubeconfig's certificate was signed, if that is before the file was last written.
// Configuration management rewrites files with the content that they had.
func certificateChanged(k node.Kubeconfig) time.Time {
	const kubeadmsBackdating, kubeadmsLifetime = 5 * time.Minute, 365 * 24 * time.Hour
	certificate := k.Cert.Certificates[0]
	startsWithCA := slices.ContainsFunc(k.CA.Certificates, func(ca *x509.Certificate) bool { return ca.NotBefore.Equal(certificate.NotBefore) })
	signed := certificate.NotBefore
	switch lifetime := certificate.NotAfter.Sub(signed); {
	case lifetime%time.Hour == kubeadmsBackdating:
		signed = signed.Add(kubeadmsBackdating)
	case startsWithCA:
		// An older kubeadm starts each certificate with its CA, and counts its lifetime from the signing.
		signed = certificate.NotAfter.Add(-kubeadmsLifetime)
	}
	return latest(slices.MinFunc([]time.Time{signed, k.Modified}, time.Time.Compare))
}
