package lab

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
)

// Library is a version of dynamiclistener.
type Library string

// The version in the original report, the first kind with a work queue, and the first with wildcards.
const (
	Old      Library = "v0.3.5"
	Queued   Library = "v0.7.5"
	Wildcard Library = "v0.8.4"
)

// The version that a Node shows for each library. Only their differing matters.
var kubeletVersions = map[Library]string{Old: "v1.25.7+k3s1", Queued: "v1.34.2+k3s1", Wildcard: "v1.34.10+k3s1"}

// Dir is that of the test server for this version.
func (l Library) Dir() string { return "test/k3s/" + string(l) }

// Build compiles the test server for this version.
func (l Library) Build(t T) string {
	t.Helper()
	return Build(t, l.Dir())
}

// Server is a k3s server's part in writing the Secret. Change its fields and Start it again for a restart.
type Server struct {
	Name    string
	Library Library
	CA      *fixture.Pair
	// SANs are configured besides those that every server has.
	SANs         []string
	Lag          time.Duration
	Rotate       bool
	LifetimeDays int
	// Secret is k3s-serving if empty, and Address one on loopback.
	Secret, Address string

	*Process
	dir string
}

// Start starts or restarts the server, which keeps its address and its cached Secret. It does not wait.
func (s *Server) Start(t T, c *Cluster) {
	t.Helper()
	if s.Process != nil {
		s.Kill()
	} else {
		// Each server records the address on which it is reached, so all get the same one.
		s.Address, s.dir = cmp.Or(s.Address, NewAddressOn(t, serversHost)), t.TempDir()
	}
	node := fixture.ControlPlaneNode(s.Name, 1, kubeletVersions[s.Library])
	node.Annotations["k3s.io/node-args"] = string(fixture.JSON([]string{"server", "--tls-san", strings.Join(append([]string{serversHost, fixture.TLSSAN}, s.SANs...), ",")}))
	c.SetNode(t, node)
	WriteFile(t, filepath.Join(s.dir, "ca.crt"), s.CA.CertPEM)
	WriteFile(t, filepath.Join(s.dir, "ca.key"), s.CA.KeyPEM)

	command := Command{Path: s.Library.Build(t), Env: append([]string{"GOLANG_PROTOBUF_REGISTRATION_CONFLICT=ignore"}, ifFrugal(frugalEnv)...), Args: []string{
		"--kubeconfig=" + c.Kubeconfig, "--user-agent=k3s-supervisor@" + s.Name + "/" + kubeletVersions[s.Library],
		"--listen=" + s.Address, "--data-dir=" + s.dir, "--sans=" + strings.Join(s.Names(), ","),
		"--lag=" + s.Lag.String(), fmt.Sprint("--rotate=", s.Rotate),
	}}
	if s.Library == Old {
		command.Args = append(command.Args, "--renewal-days=90")
	}
	if s.Secret != "" {
		command.Args = append(command.Args, "--secret="+s.Secret)
	}
	if s.LifetimeDays != 0 {
		command.Env = append(command.Env, fmt.Sprint("CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS=", s.LifetimeDays))
	}
	s.Process, s.Rotate = command.Start(t), false
}

// Forget removes the server's cached Secret.
func (s *Server) Forget(t T) {
	t.Helper()
	Check(t, os.Remove(filepath.Join(s.dir, "dynamic-cert.json")))
}

const serversHost = "127.44.0.1"

// Names returns the names that the server is configured with.
func (s *Server) Names() []string {
	return slices.Concat([]string{
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local",
		"localhost", "127.0.0.1", "::1", "10.43.0.1", serversHost, fixture.TLSSAN, s.Name,
	}, s.SANs)
}

// Ask connects with an SNI name, which the server then adds, and returns the certificate that it serves.
func (s *Server) Ask(name string) (*x509.Certificate, error) {
	config := &tls.Config{ServerName: name, InsecureSkipVerify: true} // the certificate is what is under test
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: 10 * time.Second}, "tcp", s.Address, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}
