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

	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// askEtcd asks each endpoint as kubeadm and as the API server would, and then each member of stacked etcd.
func (r *reader) askEtcd(ctx context.Context, o Options) {
	r.askAll(ctx, r.plan(), o)
	if r.Config.External != nil {
		return
	}
	var probes []node.Handshake
	for _, member := range r.Members {
		if !member.IsLearner && len(member.ClientURLs) > 0 && r.isUsable(r.Config.KubeadmClient()) {
			probes = append(probes, node.Handshake{Field: node.MembersField, Endpoint: member.ClientURLs[0], Identity: r.Config.KubeadmClient()})
		}
	}
	r.askAll(ctx, probes, o)
}

func (r *reader) askAll(ctx context.Context, probes []node.Handshake, o Options) {
	views, failures := make([]etcdView, len(probes)), make([]error, len(probes))
	var running sync.WaitGroup
	for i := range probes {
		running.Go(func() { views[i], failures[i] = r.askPatiently(ctx, &probes[i], o) })
	}
	running.Wait()

	r.Handshakes = append(r.Handshakes, probes...)
	for i, view := range views {
		// Another etcd, such as one for events, comes after kubeadm's.
		if r.Members == nil {
			r.Members = view.members
		}
		r.Alarms = sets.List(sets.New(r.Alarms...).Insert(view.alarms...))
		if failures[i] != nil {
			r.EtcdUnseen = text.Show(probes[i].Endpoint) + " said: " + text.Clip(status.Convert(failures[i]).Message(), 200)
		}
	}
}

// askPatiently tries again while a member of stacked etcd looks as it does when an upgrade restarts it.
func (r *reader) askPatiently(ctx context.Context, probe *node.Handshake, o Options) (view etcdView, err error) {
	planned, giveUp := *probe, time.Now().Add(r.patience(o.WaitForEtcd))
	for tries := 1; ; tries++ {
		*probe = planned
		asking, cancel := context.WithTimeout(ctx, o.Timeout)
		view, err = r.ask(asking, probe)
		cancel()
		// A member that shuts down can close a connection just as one that refuses the client does.
		mayBeRestarting := looksLikeRestart(probe) || probe.Reply == node.RefusedClient && tries == 1
		if !mayBeRestarting || r.Config.External != nil || !time.Now().Before(giveUp) {
			return view, err
		}
		time.Sleep(time.Second)
	}
}

// looksLikeRestart is true for what a member does while an upgrade replaces its pod. A firewall looks otherwise.
func looksLikeRestart(probe *node.Handshake) bool {
	isRefused := probe.Reply == node.Unreachable && strings.Contains(probe.Cause, "connection refused")
	return isRefused || probe.Reply == node.Silent || probe.Reply == node.NoLeader
}

// patience is longer while the members' images differ. An upgrade is then replacing them, which on a busy node
// takes well over the 30 s in which etcd shuts down.
func (r *reader) patience(usual time.Duration) time.Duration {
	images := r.Facts.EtcdImages()
	if own := r.Pods[kubeadmconfig.Etcd]; own.Exists() {
		images.Insert(own.Image)
	}
	if images.Len() > 1 {
		return 3 * usual
	}
	return usual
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

func etcdURL(endpoint string) (_ *url.URL, isValid bool) {
	endpoint = strings.TrimSpace(endpoint)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	parsed, err := url.Parse(endpoint)
	return parsed, err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// ask fills in the probe. The error is that of an endpoint which accepts the client, and does not show its cluster.
func (r *reader) ask(ctx context.Context, probe *node.Handshake) (etcdView, error) {
	address, isURL := etcdURL(probe.Endpoint)
	if !isURL {
		probe.Reply, probe.Cause = node.Unreachable, "it is not an http or https URL"
		return etcdView{}, nil
	}
	member := etcdMember{address.Scheme, address.Host, r.tlsConfig(probe.Identity), probe.Field != kubeadmconfig.HTTPEndpointsField}
	reached, err := member.greet(ctx)
	if err == nil && !member.speaksGRPC {
		return etcdView{}, nil
	}
	if err == nil {
		view, err := member.view(ctx)
		probe.Cluster = view.cluster
		if view.cluster != 0 && !view.hasLeader || strings.Contains(status.Convert(err).Message(), "no leader") {
			probe.Reply = node.NoLeader
		}
		return view, err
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
	return etcdView{}, nil
}

func tryOtherScheme(ctx context.Context, member etcdMember) node.Reply {
	member.scheme = map[string]string{"http": "https", "https": "http"}[member.scheme]
	reached, err := member.greet(ctx)
	switch {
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
