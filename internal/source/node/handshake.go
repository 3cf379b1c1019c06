package node

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// askEtcd asks each endpoint, in parallel, as kubeadm and as the API server would.
func (r *reader) askEtcd(ctx context.Context, timeout time.Duration) []node.Probe {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	probes := r.plan()
	var running sync.WaitGroup
	for i := range probes {
		running.Go(func() { r.ask(ctx, &probes[i]) })
	}
	running.Wait()
	return probes
}

func (r *reader) plan() []node.Probe {
	var probes []node.Probe
	add := func(field string, endpoints []string, identity kubeadmconfig.Identity) {
		for _, endpoint := range endpoints {
			planned := func(p node.Probe) bool { return p.Endpoint == endpoint && p.Identity == identity }
			if endpoint != "" && !strings.HasPrefix(endpoint, "unix") && r.isUsable(identity) && !slices.ContainsFunc(probes, planned) {
				probes = append(probes, node.Probe{Field: field, Endpoint: endpoint, Identity: identity})
			}
		}
	}

	servers := r.EtcdServers()
	if external := r.Config.External; external != nil {
		add("etcd.external.endpoints", external.Endpoints, r.Config.KubeadmClient())
		add(node.HTTPEndpointsField, external.HTTPEndpoints, r.Config.KubeadmClient())
	} else {
		add(servers.Field, strings.Split(servers.Value, ","), r.Config.KubeadmClient())
	}
	add(servers.Field, strings.Split(servers.Value, ","), r.Config.APIServerClient())
	return probes
}

// greetingFor picks what to send. Where etcd has separate HTTP endpoints, the others answer only gRPC.
func (r *reader) greetingFor(endpoint string) greeting {
	if external := r.Config.External; external != nil && len(external.HTTPEndpoints) > 0 && !slices.Contains(external.HTTPEndpoints, endpoint) {
		return openHTTP2
	}
	// kubeadm and the API server are given the client port, and that speaks only gRPC once HTTP has its own.
	_, willSplit := r.Config.LocalEtcd.Last("listen-client-http-urls")
	if r.Config.External == nil && (willSplit || r.Etcd["listen-client-http-urls"] != "") {
		return openHTTP2
	}
	return getVersion
}

// isUsable is false for files that do not load. Other checks report those, and asking etcd would add only noise.
func (r *reader) isUsable(identity kubeadmconfig.Identity) bool {
	chain, key := r.Files[identity.Cert.Value].Certificates, r.Files[identity.Key.Value].PublicKey
	return (identity.CA.Value == "" || len(r.Files[identity.CA.Value].Certificates) > 0) &&
		(identity.Cert.Value == "" || len(chain) > 0 && bytes.Equal(chain[0].RawSubjectPublicKeyInfo, key))
}

func (r *reader) tlsConfig(identity kubeadmconfig.Identity, host string) *tls.Config {
	pair := &tls.Certificate{PrivateKey: r.keys[identity.Key.Value]}
	for _, certificate := range r.Files[identity.Cert.Value].Certificates {
		pair.Certificate = append(pair.Certificate, certificate.Raw)
	}
	config := &tls.Config{
		ServerName: host, MinVersion: tls.VersionTLS12,
		// Sent even if etcd asks for another CA, so that the verdict is etcd's own.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, nil },
	}
	if identity.CA.Value != "" {
		config.RootCAs = x509.NewCertPool()
		for _, authority := range r.Files[identity.CA.Value].Certificates {
			config.RootCAs.AddCert(authority)
		}
	}
	return config
}

func (r *reader) ask(ctx context.Context, probe *node.Probe) {
	endpoint := strings.TrimSpace(probe.Endpoint)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	target, err := url.Parse(endpoint)
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		probe.Outcome, probe.Cause = node.Unreachable, "it is not an http or https URL"
		return
	}
	address := net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), target.Scheme))
	secure := r.tlsConfig(probe.Identity, target.Hostname())

	configured, other := secure, (*tls.Config)(nil)
	if target.Scheme == "http" {
		configured, other = other, configured
	}
	greet := r.greetingFor(probe.Endpoint)
	reached, err := greet.send(ctx, address, configured)
	if err == nil {
		return
	}
	probe.Cause = err.Error()
	rejected, isRejected := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case reached == nothing:
		probe.Outcome = node.Unreachable
	case isTimeout(err):
		probe.Outcome, probe.Cause = node.Silent, "timed out"
	case isRejected:
		probe.Served, probe.Outcome, probe.Cause = rejected.UnverifiedCertificates[0], whyRejected(rejected.Err), rejected.Err.Error()
	case reached == handshake && configured != nil:
		probe.Outcome = node.RefusedClient
	default:
		probe.Outcome = tryOtherScheme(ctx, greet, address, other)
	}
}

func whyRejected(err error) node.Outcome {
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](err); foreign {
		return node.ForeignCA
	}
	if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed {
		return node.WrongName
	}
	return node.BadServerCertificate
}

func tryOtherScheme(ctx context.Context, greet greeting, address string, config *tls.Config) node.Outcome {
	switch reached, err := greet.send(ctx, address, config); {
	case config != nil && reached == handshake:
		return node.SpeaksTLS
	case config == nil && err == nil:
		return node.SpeaksPlainText
	}
	return node.Silent
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}
