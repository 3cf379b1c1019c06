package lab

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// Build compiles the test server for this version.
func (l Library) Build(t T) string {
	t.Helper()
	return Build(t, "test/k3s/"+string(l))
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
	// Secret is k3s-serving if empty.
	Secret string

	*Process
	address, dir string
}

// Start starts or restarts the server, which keeps its address and its cached Secret. It does not wait.
func (s *Server) Start(t T, c *Cluster) {
	t.Helper()
	if s.Process != nil {
		s.Kill()
	} else {
		// Each server records the address on which it is reached, so all get the same one.
		_, port := Split(NewAddress(t))
		s.address, s.dir = serversHost+":"+port, t.TempDir()
	}
	c.SetNode(t, fixture.ControlPlaneNode(s.Name, 1, kubeletVersions[s.Library]))
	WriteFile(t, filepath.Join(s.dir, "ca.crt"), s.CA.CertPEM)
	WriteFile(t, filepath.Join(s.dir, "ca.key"), s.CA.KeyPEM)

	command := Command{Path: s.Library.Build(t), Env: []string{"GOLANG_PROTOBUF_REGISTRATION_CONFLICT=warn"}, Args: []string{
		"--kubeconfig=" + c.Kubeconfig, "--user-agent=k3s-supervisor@" + s.Name + "/" + kubeletVersions[s.Library],
		"--listen=" + s.address, "--data-dir=" + s.dir, "--sans=" + strings.Join(s.Names(), ","),
		"--lag=" + s.Lag.String(), fmt.Sprint("--rotate=", s.Rotate),
	}}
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
	return slices.Concat([]string{"kubernetes", "localhost", "127.0.0.1", "::1", serversHost, fixture.TLSSAN, s.Name}, s.SANs)
}

// Ask connects with an SNI name, which the server then adds, and returns the certificate that it serves.
func (s *Server) Ask(name string) (*x509.Certificate, error) {
	config := &tls.Config{ServerName: name, InsecureSkipVerify: true} // the certificate is what is under test
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: 10 * time.Second}, "tcp", s.address, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}

// Ledger records when the certificate in a Secret changes.
type Ledger struct {
	mu      sync.Mutex
	changes int
	last    time.Time
}

// WatchSecret starts a Ledger of a Secret in kube-system.
func (c *Cluster) WatchSecret(t T, name string) *Ledger {
	t.Helper()
	events, err := c.Core.Secrets(metav1.NamespaceSystem).Watch(context.Background(), metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	Check(t, err)
	t.Cleanup(events.Stop)
	ledger := &Ledger{last: time.Now()}
	go func() {
		var current string
		for event := range events.ResultChan() {
			if secret, ok := event.Object.(*corev1.Secret); ok && string(secret.Data["tls.crt"]) != current {
				current = string(secret.Data["tls.crt"])
				ledger.mu.Lock()
				ledger.changes, ledger.last = ledger.changes+1, time.Now()
				ledger.mu.Unlock()
			}
		}
	}()
	return ledger
}

// Count returns how often another certificate was stored.
func (l *Ledger) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changes
}

// Over returns how many certificates are stored during the next while.
func (l *Ledger) Over(while time.Duration) int {
	before := l.Count()
	time.Sleep(while)
	return l.Count() - before
}

// AwaitQuiet waits for a stretch of time, starting no earlier than now, in which no certificate is stored.
func (l *Ledger) AwaitQuiet(t T, stretch time.Duration) {
	t.Helper()
	time.Sleep(stretch)
	Eventually(t, Patience, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if time.Since(l.last) < stretch {
			return fmt.Errorf("certificates are still being stored, %d so far", l.changes)
		}
		return nil
	})
}
