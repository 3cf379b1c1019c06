package e2e

import (
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// endState is a stored certificate without what is random in it.
type endState struct {
	Names, Annotations []string
	Issuer             string
	MonthsLeft         int
}

func (k *k3s) endState() string {
	k.Helper()
	leaf := k.converge()
	secret, err := k.get()
	lab.Check(k, err)
	return fmt.Sprintf("%+v", endState{
		Names:       append(slices.Sorted(slices.Values(leaf.DNSNames)), fmt.Sprint(leaf.IPAddresses)),
		Annotations: slices.Sorted(maps.Keys(secret.Annotations)),
		Issuer:      leaf.Issuer.CommonName,
		MonthsLeft:  int(time.Until(leaf.NotAfter) / (30 * fixture.Day)),
	})
}

func (k *k3s) joinAll(libraries ...lab.Library) {
	k.Helper()
	for _, library := range libraries {
		k.join(lab.Server{Library: library})
		k.converge()
	}
}

// seed stores a certificate as a server left it some time ago.
func (k *k3s) seed(notAfter time.Time) {
	k.Helper()
	secret := fixture.Serving(k.ca, fixture.Leaf{Names: []string{"kubernetes", "seeded.example.com"}, NotAfter: notAfter})
	secret.Name, k.asked = k.secret, append(k.asked, "seeded.example.com")
	lab.Check(k, k.cluster.Write("k3s-supervisor@server1", secret))
}

var healthyOperations = map[string]func(*k3s){
	"seven servers join at once": func(k *k3s) {
		for i := range 7 {
			k.add(lab.Server{Library: []lab.Library{lab.Queued, lab.Wildcard}[i%2]})
		}
	},
	"rolling restart from old to new": func(k *k3s) {
		k.joinAll(lab.Old, lab.Old, lab.Old)
		for _, server := range k.servers {
			server.Library = lab.Wildcard
			k.restart(server)
		}
	},
	"renewal": func(k *k3s) {
		// The server has all of its names already, so that only the date calls for a new certificate.
		server := k.join(lab.Server{Library: lab.Queued})
		server.Kill()
		k.replaceCertificate(k.ca, time.Now().Add(20*fixture.Day), nil)
		server.Forget(k)
		k.restart(server)
		k.joinAll(lab.Old)
		if left := time.Until(k.converge().NotAfter); left < 300*fixture.Day {
			k.Errorf("not renewed: %s left", left)
		}
	},
	"key rotation across versions": func(k *k3s) {
		k.joinAll(lab.Wildcard, lab.Old)
		k.rotate(k.servers[0])
	},
	"CA rotation": func(k *k3s) {
		k.joinAll(lab.Queued, lab.Wildcard)
		next := fixture.NewCA("next-ca")
		for _, server := range k.servers {
			server.CA = next
			k.rotate(server)
		}
		lab.Check(k, k.converge().CheckSignatureFrom(next.Cert))
	},
	"DELETE and re-creation": func(k *k3s) {
		k.joinAll(lab.Old, lab.Wildcard)
		k.cluster.Kubectl(k, "delete", "secret", k.secret, "--wait=false").Must(k)
		k.restart(k.servers[0])
	},
	"setting and clearing static": func(k *k3s) {
		k.joinAll(lab.Queued, lab.Wildcard)
		own := k.replaceCertificate(fixture.NewCA("company-ca"), time.Time{}, map[string]string{"listener.cattle.io/static": "true"})
		if !k.converge().Equal(own) {
			k.Error("the static certificate was replaced")
		}
		k.cluster.Kubectl(k, "annotate", "secret", k.secret, "listener.cattle.io/static-").Must(k)
		k.converge()
		k.teach("after-static.example.com", k.servers[0])
	},
	"unchanged rewrite while expired": func(k *k3s) {
		k.seed(time.Now().Add(-fixture.Day))
		stored := k.cluster.Kubectl(k, "get", "secret", k.secret, "--output=json").Must(k).Stdout
		k.cluster.KubectlWith(k, []byte(stored), "replace", "--filename=-").Must(k).Without(k, "Warning")
		k.joinAll(lab.Old)
	},
}

// replaceCertificate stores another pair for the same names, as an administrator would.
func (k *k3s) replaceCertificate(ca *fixture.Pair, notAfter time.Time, annotations map[string]string) *x509.Certificate {
	k.Helper()
	pair := ca.Issue(fixture.Leaf{Names: k.asked, NotAfter: notAfter})
	lab.Check(k, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret, err := k.get()
		if err != nil {
			return err
		}
		secret.Data = map[string][]byte{"tls.crt": pair.CertPEM, "tls.key": pair.KeyPEM}
		maps.Copy(secret.Annotations, annotations)
		_, err = k.cluster.Core.Secrets(metav1.NamespaceSystem).Update(context.Background(), secret, metav1.UpdateOptions{})
		return err
	}))
	return pair.Cert
}

// Each operation runs on a guarded Secret, and beside it on one that the webhook never sees.
func TestHealthyOperationsEndAsWithoutTheWebhook(t *testing.T) {
	t.Parallel()
	for name, operate := range healthyOperations {
		t.Run(name, func(t *testing.T) {
			mostlyWaits(t)
			cluster := clusters.Borrow(t)
			release := cluster.Install(t, "--set=webhook.failurePolicy=Fail")
			probes := release.Metric(t, "certlatch_decisions_total", `object="rke2-serving"`)

			states := map[string]string{}
			for _, secret := range []string{unguardedSecret, "rke2-serving"} {
				t.Run(secret, func(t *testing.T) {
					k := newK3s(t, cluster, secret)
					operate(k)
					states[secret] = k.endState()
				})
				cluster.Kubectl(t, "delete", "nodes", "--all").Must(t)
			}
			if states["rke2-serving"] != states[unguardedSecret] {
				t.Errorf("with the webhook: %s\nwithout: %s", states["rke2-serving"], states[unguardedSecret])
			}
			if release.Metric(t, "certlatch_decisions_total", `object="rke2-serving"`) == probes {
				t.Error("the webhook saw none of the writes")
			}
			denied := func(rule string) float64 { return release.Metric(t, "certlatch_findings_total", `action="deny"`, rule) }
			if denied("") != denied("serving-cert-replay")+denied("serving-cert-churn") {
				t.Errorf("something other than replay and churn was denied:\n%s%s", release.Pods()[0].Output(), release.Pods()[1].Output())
			}
		})
	}
}

func TestEditsByHandBesideRealServers(t *testing.T) {
	mostlyWaits(t)
	cluster := clusters.Borrow(t)
	release := cluster.Install(t)
	k := newK3s(t, cluster, "k3s-serving")
	k.joinAll(lab.Queued, lab.Queued)
	for _, name := range []string{"dead1.example.com", "dead2.example.com"} {
		k.teach(name, k.servers[0])
	}
	annotate := func(change string, args ...string) lab.Result {
		return cluster.Kubectl(t, append([]string{"annotate", "secret", "k3s-serving", "listener.cattle.io/cn-" + change}, args...)...)
	}

	annotate("url=https://lb.example.com:6443").Expect(t, 1, "serving-san-invalid", "--tls-san")
	annotate("wild="+wildcard).Expect(t, 1, "serving-san-invalid", "wildcard")
	annotate("dead1.example.com-", "--dry-run=server").Expect(t, 0, "Warning", "no server needs it")

	k.joinAll(lab.Old)
	annotate("dead2.example.com-").Expect(t, 1, "serving-san-dropped", "versions differ", "server3 on v1.25.7+k3s1")

	for key, value := range map[string]string{"url": "https://lb.example.com:6443", "wild": wildcard} {
		override := overrideIn(t, annotate(key+"="+value))
		annotate(key+"="+value, override, "--overwrite").Must(t)
		k.ledger.AwaitQuiet(t, 2*time.Second)
		annotate(key+"-").Must(t).Without(t, "serving-san-dropped")
		k.converge()
	}
	if release.Metric(t, "certlatch_findings_total", "serving-cert-churn", `action="deny"`) == 0 {
		t.Error("the stored invalid names started no loop for the webhook to stop")
	}
}
