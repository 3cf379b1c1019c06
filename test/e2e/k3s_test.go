package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const (
	wildcard        = "*.apps.example.com"
	unguardedSecret = "unguarded-serving"
)

// k3s is a set of servers on the real library that share one Secret.
type k3s struct {
	*testing.T
	cluster *lab.Cluster
	secret  string
	ca      *fixture.Pair
	ledger  *lab.Ledger
	servers []*lab.Server
	// asked are the names that every server must end up serving.
	asked []string
	// unguarded is true where no webhook sees the Secret.
	unguarded bool
	// collide sets a replay loop off again. It is nil for a loop that cannot end by itself.
	collide func()
}

func newK3s(t *testing.T, cluster *lab.Cluster, secret string) *k3s {
	k := &k3s{T: t, cluster: cluster, secret: secret, ca: fixture.NewCA("k3s-server-ca"), ledger: cluster.WatchSecret(t, secret)}
	k.unguarded = secret == unguardedSecret
	t.Cleanup(func() {
		for _, server := range k.servers {
			if log := server.Output(); t.Failed() {
				t.Logf("%s, %s, ended with:\n%s", server.Name, server.Library, log[max(len(log)-8000, 0):])
			}
		}
	})
	return k
}

// add starts a server without waiting for it.
func (k *k3s) add(server lab.Server) *lab.Server {
	k.Helper()
	server.Name, server.Secret = fmt.Sprint("server", len(k.servers)+1), k.secret
	if server.CA == nil {
		server.CA = k.ca
	}
	k.servers, k.asked = append(k.servers, &server), append(k.asked, server.Names()...)
	server.Start(k, k.cluster)
	return &server
}

// join starts a server, and waits until its name is stored.
func (k *k3s) join(server lab.Server) *lab.Server {
	k.Helper()
	added := k.add(server)
	added.WaitUntil(k, func() error {
		leaf, err := k.leaf()
		if err != nil {
			return err
		}
		return leaf.VerifyHostname(added.Name)
	})
	return added
}

func (k *k3s) restart(server *lab.Server) {
	k.Helper()
	server.Start(k, k.cluster)
	server.WaitUntil(k, func() error {
		_, err := server.Ask("localhost")
		return err
	})
	// A server connects to the API server a second after it listens.
	k.ledger.AwaitQuiet(k, 2*time.Second)
}

func (k *k3s) get() (*corev1.Secret, error) {
	return k.cluster.Core.Secrets(metav1.NamespaceSystem).Get(context.Background(), k.secret, metav1.GetOptions{})
}

func (k *k3s) leaf() (*x509.Certificate, error) {
	secret, err := k.get()
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	return pair.Leaf, err
}

func (k *k3s) mustLeaf() *x509.Certificate {
	k.Helper()
	leaf, err := k.leaf()
	lab.Check(k, err)
	return leaf
}

// ask connects to the servers at once with a new SNI name.
func (k *k3s) ask(name string, servers ...*lab.Server) {
	k.Helper()
	k.asked = append(k.asked, name)
	errs := make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() { _, errs[i] = server.Ask(name) })
	}
	connecting.Wait()
	lab.Check(k, errors.Join(errs...))
}

// teach connects with a new name until it is stored. A work queue drops a name that a watch event overtakes,
// before any write, and a client then connects again.
func (k *k3s) teach(name string, server *lab.Server) {
	k.Helper()
	lab.Eventually(k, lab.Patience, func() error {
		k.ask(name, server)
		k.ledger.AwaitQuiet(k, time.Second)
		return k.mustLeaf().VerifyHostname(name)
	})
	k.converge()
}

// converge waits until the Secret and every server have every name, under one key.
func (k *k3s) converge() *x509.Certificate {
	k.Helper()
	k.ledger.AwaitQuiet(k, time.Second)
	var stored *x509.Certificate
	lab.Eventually(k, lab.Patience, func() (err error) {
		stored, err = k.leaf()
		if err != nil {
			return err
		}
		for _, server := range k.servers {
			// An SNI name that it already has, so that looking changes nothing.
			served, err := server.Ask("localhost")
			if err != nil {
				return err
			}
			if !sameKey(served, stored) {
				return fmt.Errorf("%s serves another key than the stored one", server.Name)
			}
			for _, name := range k.asked {
				if !holds(served, name) || !holds(stored, name) {
					return fmt.Errorf("%s is missing: %s serves %v, and %v is stored", name, server.Name, served.DNSNames, stored.DNSNames)
				}
			}
		}
		return nil
	})
	return stored
}

// rotate restarts a server with a new key, and waits until all serve it. The library can lose the key to
// its first watch event, and an operator then tries again. Behind the webhook, that excuse holds only
// where the server made no write at all.
func (k *k3s) rotate(server *lab.Server) {
	k.Helper()
	before := k.mustLeaf()
	for try := 1; ; try++ {
		stored := k.ledger.Count()
		server.Rotate = true
		k.restart(server)
		if !sameKey(k.converge(), before) {
			return
		}
		wrote := k.ledger.Count() != stored || strings.Contains(server.Output(), "denied the request")
		if wrote && !k.unguarded || try == 4 {
			k.Fatal("the stored key did not change")
		}
	}
}

func sameKey(a, b *x509.Certificate) bool {
	return slices.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
}

func holds(certificate *x509.Certificate, name string) bool {
	return slices.Contains(certificate.DNSNames, name) || certificate.VerifyHostname(name) == nil
}
