package server

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// identity is the webhook's own certificate, reloaded when it changes, and the CA of its callers.
type identity struct {
	*certwatcher.CertWatcher
	clients *x509.CertPool
}

func loadIdentity(certDir, clientCA string) (*identity, error) {
	watcher, err := certwatcher.New(filepath.Join(certDir, corev1.TLSCertKey), filepath.Join(certDir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("loading tls.crt and tls.key from --cert-dir %s: %w", certDir, err)
	}
	loaded := &identity{CertWatcher: watcher}
	if clientCA != "" {
		if loaded.clients, err = certutil.NewPool(clientCA); err != nil {
			return nil, fmt.Errorf("loading --client-ca: %w", err)
		}
	}
	return loaded, nil
}

func (i *identity) configure(config *tls.Config) {
	config.GetCertificate = i.GetCertificate
	config.MinVersion = tls.VersionTLS12
	// One HTTP/2 connection can open and reset streams faster than any limit on requests.
	config.NextProtos = []string{"http/1.1"}
	if i.clients != nil {
		config.ClientCAs, config.ClientAuth = i.clients, tls.RequireAndVerifyClientCert
	}
}

func (i *identity) leaf() *x509.Certificate {
	pair, _ := i.GetCertificate(nil) // never fails once loaded
	return pair.Leaf
}
