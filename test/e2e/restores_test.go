package e2e

import (
	"context"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// A mishap leaves a wrong serving Secret, or none, while the servers are stopped.
// It returns the certificate that is right, and the servers to start in turn.
type mishap func(k *k3s) (right *x509.Certificate, start []*lab.Server)

func foreignSecret(k *k3s) (*x509.Certificate, []*lab.Server) {
	right := k.share(k.ca)
	k.stopAll()
	lab.Check(k, k.cluster.Write("velero", k.signedBy(fixture.NewCA("k3s-server-ca"))))
	return right, k.servers[:1]
}

func restoredSecret(k *k3s) (*x509.Certificate, []*lab.Server) {
	k.share(k.ca)
	backup := fixture.Must(k.get())
	backup.ObjectMeta = metav1.ObjectMeta{Name: backup.Name, Namespace: backup.Namespace, Annotations: backup.Annotations}
	right, start := deletedSecret(k)
	lab.Check(k, k.cluster.Write("velero", backup))
	return right, start
}

func deletedSecret(k *k3s) (*x509.Certificate, []*lab.Server) {
	right := k.share(k.ca)
	k.stopAll()
	lab.Check(k, k.cluster.Core.Secrets(metav1.NamespaceSystem).Delete(context.Background(), k.secret, metav1.DeleteOptions{}))
	return right, k.servers[:1]
}

// halfRotatedCA leaves the second server with the retired CA and its certificate, and starts that one first.
func halfRotatedCA(k *k3s) (*x509.Certificate, []*lab.Server) {
	rotated, behind := k.servers[0], k.servers[1]
	k.startStopped(k.servers...)
	k.share(k.ca)
	behind.Kill()
	behind.CA, k.ca = k.ca, fixture.NewCA("k3s-server-ca")
	k.publishCA()
	right := k.share(k.ca)
	k.stopAll()
	rotated.CA = k.ca
	return right, []*lab.Server{behind, rotated}
}

func TestAMishapEndsNoWorseWithTheWebhook(t *testing.T) {
	t.Parallel()
	for _, library := range []lab.Library{lab.Old, lab.Queued, lab.Wildcard} {
		t.Run(string(library), func(t *testing.T) {
			mostlyWaits(t)
			cluster := clusters.Borrow(t)
			k := newK3s(t, cluster, "k3s-serving")
			k.publishCA()
			release := cluster.Install(t, "--set=replicas=1")
			k.joinAll(library, library)
			for _, test := range []struct {
				name   string
				happen mishap
			}{{"foreign", foreignSecret}, {"restored", restoredSecret}, {"deleted", deletedSecret}, {"CA rotation", halfRotatedCA}} {
				for _, restartsWebhook := range []bool{false, true} {
					right, start := test.happen(k)
					if restartsWebhook {
						release.Roll(t)
					}
					for _, server := range start {
						k.startStopped(server)
					}
					healed := k.requireNoWorse(right, start[len(start)-1])
					t.Logf("MEASURED | %s | %s | webhook restarted: %t | healed: %t", library, test.name, restartsWebhook, healed)
				}
			}
		})
	}
}

// requireNoWorse waits until the Secret and the server have the right key. The library can also give that key up
// at its first watch event. That counts as no worse only if the webhook denied this server nothing.
func (k *k3s) requireNoWorse(right *x509.Certificate, server *lab.Server) (healed bool) {
	k.Helper()
	lab.Eventually(k, lab.Patience, func() error {
		stored, err := k.leaf()
		if err != nil {
			return err
		}
		served, err := server.Ask("localhost")
		if err != nil {
			return err
		}
		healed = sameKey(stored, right)
		if !sameKey(served, stored) || !healed && strings.Contains(server.Output(), "denied the request") {
			return fmt.Errorf("%s has not healed the Secret, or does not serve it", server.Name)
		}
		return nil
	})
	return healed
}

// publishCA does what the controller manager would.
func (k *k3s) publishCA() {
	k.Helper()
	lab.Check(k, k.cluster.Write("kube-controller-manager", &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: "kube-root-ca.crt", Namespace: metav1.NamespaceSystem},
		Data:       map[string]string{"ca.crt": string(k.ca.CertPEM)},
	}))
}

// signedBy returns a Secret with the servers' names and a new key, dated as the library would date it now.
func (k *k3s) signedBy(ca *fixture.Pair) *corev1.Secret {
	start := time.Now().Add(-time.Hour)
	secret := fixture.Serving(ca, fixture.Leaf{Names: k.asked, NotBefore: start, NotAfter: start.Add(365 * fixture.Day)})
	// The library has its own keys for the names, and tells two certificates apart by an annotation.
	secret.Annotations = fixture.Must(k.get()).Annotations
	secret.Annotations["listener.cattle.io/fingerprint"] = start.String()
	return secret
}

// share stores a new key pair, and waits until each running server has it.
func (k *k3s) share(ca *fixture.Pair) (stored *x509.Certificate) {
	k.Helper()
	lab.Check(k, k.cluster.Write("k3s-supervisor@server1", k.signedBy(ca)))
	lab.Eventually(k, lab.Patience, func() error {
		stored = k.mustLeaf()
		for _, server := range k.servers {
			if !server.Running() {
				continue
			}
			served, err := server.Ask("localhost")
			if err != nil || !sameKey(served, stored) {
				return fmt.Errorf("%s does not serve the new key: %w", server.Name, err)
			}
		}
		return nil
	})
	return stored
}

func (k *k3s) stopAll() {
	for _, server := range k.servers {
		server.Kill()
	}
}

// startStopped starts those that do not run, and waits until they have had their turn at the Secret.
func (k *k3s) startStopped(servers ...*lab.Server) {
	k.Helper()
	for _, server := range servers {
		if !server.Running() {
			server.Start(k, k.cluster)
			server.WaitUntil(k, func() error { return lab.Listens(server.Address) })
			// A server connects to the API server a second after it listens.
			k.ledger.AwaitQuiet(k, 1500*time.Millisecond)
		}
	}
}
