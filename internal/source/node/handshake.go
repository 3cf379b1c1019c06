package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// askEtcd asks each endpoint, in parallel, as kubeadm and as the API server would.
func (r *reader) askEtcd(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	r.Handshakes = r.plan()
	views := make([]etcdView, len(r.Handshakes))
	var running sync.WaitGroup
	for i := range r.Handshakes {
		running.Go(func() { views[i] = r.ask(ctx, &r.Handshakes[i]) })
	}
	running.Wait()
	// Another etcd, such as one for events, comes after kubeadm's.
	if i := slices.IndexFunc(views, func(view etcdView) bool { return view.members != nil }); i >= 0 {
		r.Members, r.Alarms = views[i].members, views[i].alarms
	}
}

func (r *reader) plan() []node.Handshake {
	var probes []node.Handshake
	add := func(field string, endpoints []string, identity kubeadmconfig.Identity) {
		for _, endpoint := range endpoints {
			planned := func(p node.Handshake) bool { return p.Endpoint == endpoint && p.Identity == identity }
			if endpoint != "" && !strings.HasPrefix(endpoint, "unix") && r.isUsable(identity) && !slices.ContainsFunc(probes, planned) {
				probes = append(probes, node.Handshake{Field: field, Endpoint: endpoint, Identity: identity})
			}
		}
	}

	servers := r.EtcdServers()
	if external := r.Config.External; external != nil {
		add("etcd.external.endpoints", external.Endpoints, r.Config.KubeadmClient())
		add(kubeadmconfig.HTTPEndpointsField, external.HTTPEndpoints, r.Config.KubeadmClient())
	} else {
		add(servers.Field, strings.Split(servers.Value, ","), r.Config.KubeadmClient())
	}
	add(servers.Field, strings.Split(servers.Value, ","), r.Config.APIServerClient())
	return probes
}

// isUsable is false for files that do not load. Other checks report those, and asking etcd would add only noise.
func (r *reader) isUsable(identity kubeadmconfig.Identity) bool {
	chain, key := r.Files[identity.Cert.Value].Certificates, r.Files[identity.Key.Value].PublicKey
	return (identity.CA.Value == "" || len(r.Files[identity.CA.Value].Certificates) > 0) &&
		(identity.Cert.Value == "" || len(chain) > 0 && bytes.Equal(chain[0].RawSubjectPublicKeyInfo, key))
}

func (r *reader) tlsConfig(identity kubeadmconfig.Identity) *tls.Config {
	pair := &tls.Certificate{PrivateKey: r.keys[identity.Key.Value]}
	for _, certificate := range r.Files[identity.Cert.Value].Certificates {
		pair.Certificate = append(pair.Certificate, certificate.Raw)
	}
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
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

func (r *reader) ask(ctx context.Context, probe *node.Handshake) (view etcdView) {
	endpoint := strings.TrimSpace(probe.Endpoint)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	target, err := url.Parse(endpoint)
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		probe.Reply, probe.Cause = node.Unreachable, "it is not an http or https URL"
		return view
	}
	member := etcdMember{target.Scheme, target.Host, r.tlsConfig(probe.Identity), probe.Field != kubeadmconfig.HTTPEndpointsField}
	status, reached, err := member.call(ctx, statusMethod)
	if err == nil {
		view = member.describe(ctx, status)
		probe.Cluster = view.cluster
		return view
	}
	probe.Cause = err.Error()
	rejected, isRejected := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case reached == nothing:
		probe.Reply = node.Unreachable
	case ctx.Err() != nil:
		probe.Reply, probe.Cause = node.Silent, "timed out"
	case isRejected:
		probe.Served, probe.Reply, probe.Cause = rejected.UnverifiedCertificates[0], whyRejected(rejected.Err), rejected.Err.Error()
	case reached == handshake:
		probe.Reply = node.RefusedClient
	default:
		probe.Reply = tryOtherScheme(ctx, member)
	}
	return view
}

func tryOtherScheme(ctx context.Context, member etcdMember) node.Reply {
	member.scheme = map[string]string{"http": "https", "https": "http"}[member.scheme]
	switch _, reached, err := member.call(ctx, statusMethod); {
	case reached == handshake:
		return node.SpeaksTLS
	case err == nil:
		return node.SpeaksPlainText
	}
	return node.Silent
}

func whyRejected(err error) node.Reply {
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](err); foreign {
		return node.ForeignCA
	}
	if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed {
		return node.WrongName
	}
	return node.BadServerCertificate
}
