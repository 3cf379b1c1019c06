package e2e

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

const askedName = "asked.example.com"

// keepDoing repeats a step until it is stopped, or for two minutes.
func (k *k3s) keepDoing(step func()) (stop func()) {
	ctx, cancel := context.WithTimeout(k.Context(), 2*time.Minute)
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(150 * time.Millisecond) {
			step()
		}
	})
	stop = func() { cancel(); running.Wait() }
	k.Cleanup(stop)
	return stop
}

// patch leaves a denial to the metrics, as a controller would to its log.
func (k *k3s) patch(manager string, patch map[string]any) {
	data, _ := json.Marshal(patch)
	_, _ = k.cluster.Core.Secrets(metav1.NamespaceSystem).Patch(context.Background(), k.secret, types.MergePatchType, data, metav1.PatchOptions{FieldManager: manager})
}

// flapName has a client ask for a name, and a reconciler strip it.
func (k *k3s) flapName() (stop func()) {
	return k.keepDoing(func() {
		_, _ = k.servers[0].Ask(askedName)
		time.Sleep(150 * time.Millisecond)
		k.patch("argocd-controller", map[string]any{"metadata": map[string]any{"annotations": map[string]any{fixture.NameKey(askedName): nil}}})
	})
}

// flapKey has an issuer store a 90-day pair whenever the stored one is not its own.
func (k *k3s) flapKey() (stop func()) {
	issuer := fixture.NewCA("company-ca")
	return k.keepDoing(func() {
		if leaf, err := k.leaf(); err == nil && leaf.Issuer.CommonName != "company-ca" {
			pair := issuer.Issue(fixture.Leaf{Names: k.asked, NotAfter: time.Now().Add(90 * fixture.Day)})
			k.patch("cert-manager", map[string]any{"data": map[string]any{"tls.crt": pair.CertPEM, "tls.key": pair.KeyPEM}})
		}
	})
}

func TestFlipFlopsBetweenAToolAndAServerEnd(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		begin   func(*k3s) func()
		rule    string
		maxMore int
	}{
		"a reconciler strips a name":   {(*k3s).flapName, "serving-san-dropped", 4},
		"an issuer puts its pair back": {(*k3s).flapKey, "serving-cert-contested", 8},
	} {
		t.Run(name, func(t *testing.T) {
			mostlyWaits(t)
			cluster := clusters.Borrow(t)
			release := cluster.Install(t)
			k := newK3s(t, cluster, "k3s-serving")
			k.joinAll(lab.Wildcard, lab.Wildcard)

			before := k.ledger.Count()
			stop := test.begin(k)
			lab.Eventually(t, lab.Patience, atLeast(t, release, 10, "certlatch_findings_total", test.rule, `action="deny"`))
			stop()
			stored := k.ledger.Count() - before
			t.Logf("MEASURED %s: %d certificates", name, stored)
			if stored > test.maxMore {
				t.Errorf("%d certificates were stored, want at most %d", stored, test.maxMore)
			}
			if test.rule == "serving-san-dropped" {
				k.asked = append(k.asked, askedName)
			}
			k.converge()
			for _, server := range k.servers {
				if strings.Contains(server.Output(), test.rule) {
					t.Errorf("%s was denied by %s", server.Name, test.rule)
				}
			}

			// What the denial points to ends the dispute.
			own := k.replaceCertificate(fixture.NewCA("company-ca"), time.Time{}, map[string]string{"listener.cattle.io/static": "true"})
			if !k.converge().Equal(own) {
				t.Error("the static certificate was replaced")
			}
		})
	}
}

func TestALifetimeOf100DaysIsStoppedNamedAndCured(t *testing.T) {
	mostlyWaits(t)
	cluster := clusters.Borrow(t)
	release := cluster.Install(t, "--set=replicas=1")
	k := newK3s(t, cluster, "k3s-serving")
	server := k.join(lab.Server{Library: lab.Wildcard, LifetimeDays: 100})
	lab.Eventually(t, lab.Patience, atLeast(t, release, 1, "certlatch_findings_total", "serving-cert-churn", `action="deny"`))
	k.ledger.AwaitQuiet(t, time.Second)
	if log := release.Pods()[0].Output(); !strings.Contains(log, "shorter than the 120-day renewal window") {
		t.Errorf("the cause is not named:\n%s", log)
	}

	denied := release.Metric(t, "certlatch_findings_total", `action="deny"`)
	server.LifetimeDays = 0
	k.restart(server)
	if left := time.Until(k.converge().NotAfter); left < 360*fixture.Day || release.Metric(t, "certlatch_findings_total", `action="deny"`) != denied {
		t.Errorf("the cure was held up; %s are left", left)
	}
}
