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

// webhookTLS is the webhook's own certificate, reloaded when it changes, and the CA of its callers.
type webhookTLS struct {
	*certwatcher.CertWatcher
	clients *x509.CertPool
}

func loadTLS(certDir, clientCA string) (*webhookTLS, error) {
	watcher, err := certwatcher.New(filepath.Join(certDir, corev1.TLSCertKey), filepath.Join(certDir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("loading tls.crt and tls.key from --cert-dir %s: %w", certDir, err)
	}
	loaded := &webhookTLS{CertWatcher: watcher}
	if clientCA != "" {
		loaded.clients, err = certutil.NewPool(clientCA)
		if err != nil {
			return nil, fmt.Errorf("loading --client-ca: %w", err)
		}
	}
	return loaded, nil
}

func (o *webhookTLS) config() *tls.Config {
	config := &tls.Config{GetCertificate: o.GetCertificate, MinVersion: tls.VersionTLS12}
	// One HTTP/2 connection can open and reset streams faster than any limit on requests.
	config.NextProtos = []string{"http/1.1"}
	if o.clients != nil {
		config.ClientCAs, config.ClientAuth = o.clients, tls.RequireAndVerifyClientCert
	}
	return config
}

func (o *webhookTLS) leaf() *x509.Certificate {
	pair, _ := o.GetCertificate(nil) // never fails once loaded
	return pair.Leaf
}
