package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// askTimeout is for all servers together.
const askTimeout = 3 * time.Second

// readAddresses returns nil if the list could not be read.
func (s *surveyor) readAddresses(ctx context.Context) *discoveryv1.EndpointSlice {
	listed := &discoveryv1.EndpointSlice{}
	err := s.Core.RESTClient().Get().AbsPath("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes").Do(ctx).Into(listed)
	if !s.noteEvidence(facts.Addresses, err) && !apierrors.IsNotFound(err) {
		return nil
	}
	return listed
}

// askServers connects to each API server at its own address. It creates nothing, there or elsewhere.
func (s *surveyor) askServers(ctx context.Context, state rules.ClusterState, listed *discoveryv1.EndpointSlice) {
	if listed == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answers := map[string]*facts.Answer{}
	var asking sync.WaitGroup
	var isOurs atomic.Bool
	for _, server := range slices.Concat(state.Facts.ControlPlane(), s.running.Unlabelled) {
		server.Pods = s.running.Pods[server.Name]
		answer := addressOf(server, listed, state.Find("k3s-serving"))
		if s.usesProxy() {
			// Behind a proxy, the same address from here may be another cluster's server, which would get the token.
			answer = &facts.Answer{Failure: "the kubeconfig reaches the cluster through a proxy"}
		}
		answers[server.Name] = answer
		if answer.Failure != "" {
			continue
		}
		asking.Go(func() {
			if s.ask(ctx, answer, showsEncryption(server)) {
				isOurs.Store(true)
			}
		})
	}
	asking.Wait()
	for _, answer := range answers {
		// Private addresses repeat, so from a laptop these may be another cluster's servers.
		if answer.Served != nil && !isOurs.Load() {
			answer.Served, answer.Failure = nil, "what answers at its address has no certificate from the kubeconfig's CA"
		}
	}
	s.running.Answers = answers
}

// usesProxy goes by the kubeconfig's proxy-url, and without one by the environment, as client-go does.
func (c *Client) usesProxy() bool {
	proxyFor := c.config.Proxy
	if proxyFor == nil {
		proxyFor = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	proxy, err := proxyFor(&http.Request{URL: c.Core.RESTClient().Get().URL()})
	return proxy != nil || err != nil
}

// addressOf chooses where to ask a server, or says why it may not be asked.
func addressOf(server facts.Server, listed *discoveryv1.EndpointSlice, k3sServing *rules.Object) *facts.Answer {
	annotated := server.Pods[kubeadmconfig.APIServer].Address
	for _, endpoint := range listed.Endpoints {
		host := strings.Join(endpoint.Addresses[:min(len(endpoint.Addresses), 1)], "")
		switch isK3s := k3sServing != nil || strings.Contains(server.Version, "+k3s"); {
		case annotated != "" && host == hostname.Of(annotated) && !isK3s:
			return &facts.Answer{Address: annotated}
		case annotated != "", !slices.Contains(server.Addresses, host), len(listed.Ports) == 0 || listed.Ports[0].Port == nil:
		case isK3s && (!k3sServing.HasName(host) || !slices.Contains(server.InternalIPs, host)):
			return &facts.Answer{Failure: "a connection could add its address to k3s-serving"}
		default:
			return &facts.Answer{Address: net.JoinHostPort(host, fmt.Sprint(*listed.Ports[0].Port))}
		}
	}
	return &facts.Answer{Failure: "the EndpointSlice kubernetes does not list it"}
}

// showsEncryption saves reading megabytes of metrics where they cannot have the hash.
func showsEncryption(server facts.Server) bool {
	minor, _ := kubeadmconfig.Minor(server.RunningVersion())
	return minor >= 34 && !server.IsK3sOrRKE2() && server.Pods[kubeadmconfig.APIServer].Flags.Last("encryption-provider-config") != ""
}

// ask fills in an answer, and reports whether the server has a certificate from the kubeconfig's CA.
func (c *Client) ask(ctx context.Context, answer *facts.Answer, withMetrics bool) (isOurs bool) {
	config := rest.CopyConfig(c.config)
	// Every API server's certificate has this name, so k3s adds none for it.
	config.ServerName, config.Insecure = "kubernetes", false
	secure, err := rest.TLSConfigFor(config)
	if err != nil {
		answer.Failure = "the kubeconfig gives no way to verify it"
		return false
	}
	// The handshake ends before any credential is sent, unless the kubeconfig's own CA vouches for the server.
	secure.RootCAs = cmp.Or(secure.RootCAs, x509.NewCertPool())
	anonymous := &http.Transport{TLSClientConfig: secure, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, answer.Address)
	}}
	defer anonymous.CloseIdleConnections()
	transport, err := rest.HTTPWrappersForConfig(config, anonymous)
	get := func(through http.RoundTripper, path string, read func(io.Reader)) (status int) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://kubernetes"+path, http.NoBody)
		var response *http.Response
		response, err = through.RoundTrip(request)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		answer.Served = response.TLS.PeerCertificates
		if response.StatusCode == http.StatusOK {
			read(io.LimitReader(response.Body, 64<<20))
		}
		return response.StatusCode
	}

	var status int
	if err == nil {
		status = get(transport, "/openid/v1/jwks", func(body io.Reader) { answer.TokenKeys = keyIDs(body) })
	}
	rejected, isRejected := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isRejected:
		answer.Served, answer.Failure = rejected.UnverifiedCertificates, "its certificate did not verify, so it was sent no credential"
		return vouchesFor(secure.RootCAs, answer.Served)
	case err != nil:
		answer.Failure = "it cannot be reached from here"
		return false
	case status != http.StatusOK:
		answer.Failure = fmt.Sprintf("it answered HTTP %d when asked for its token keys", status)
	}

	if status == http.StatusUnauthorized && isServiceAccounts(config.BearerToken) {
		// A server that is ready and refuses our own token has another token key.
		readiness := get(anonymous, "/readyz", func(io.Reader) {})
		if readiness == http.StatusOK {
			answer.TokenKeys, answer.Failure = []string{"not the key of our own token"}, ""
		}
	}
	if status == http.StatusOK && withMetrics {
		status = get(transport, "/metrics", func(body io.Reader) { answer.Encryption = encryptionHash(body) })
		if status != http.StatusOK {
			answer.Failure = "it did not show this user its metrics, which tell of its encryption file"
		}
	}
	return true
}

// vouchesFor leaves the name and the dates aside.
func vouchesFor(roots *x509.CertPool, served []*x509.Certificate) bool {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), CurrentTime: served[0].NotAfter}
	for _, intermediate := range served[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := served[0].Verify(options)
	return err == nil
}

func keyIDs(body io.Reader) (ids []string) {
	var set struct {
		Keys []struct{ Kid string }
	}
	if json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&set) == nil {
		for _, key := range set.Keys {
			ids = append(ids, key.Kid)
		}
	}
	slices.Sort(ids)
	return ids
}

func encryptionHash(metrics io.Reader) string {
	for lines := bufio.NewScanner(metrics); lines.Scan(); {
		if labels, found := bytes.CutPrefix(lines.Bytes(), []byte("apiserver_encryption_config_controller_last_config_info{")); found {
			_, hash, _ := strings.Cut(string(labels), `,hash="`)
			return hash
		}
	}
	return ""
}

// isServiceAccounts is true for a token that only a server with another token key would refuse.
func isServiceAccounts(token string) bool {
	parts := strings.Split(token, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(parts[len(parts)/2])
	return bytes.Contains(claims, []byte("system:serviceaccount:"))
}
