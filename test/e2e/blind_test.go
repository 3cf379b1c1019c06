package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// requireLoopRulesWork plays a replay and a re-signing loop through the API server, as one server would.
func requireLoopRulesWork(t *testing.T, cluster *lab.Cluster, ca *fixture.Pair) {
	t.Helper()
	leaf := fixture.Leaf{Names: fixture.Names(), Key: ca.Issue(fixture.Leaf{}).Key}
	write := func(secret fixture.Object) error { return cluster.Write("k3s-supervisor@master01", secret) }
	first := fixture.Serving(ca, leaf)
	lab.Check(t, write(first))
	lab.Check(t, write(fixture.Serving(ca, leaf)))
	if err := write(first); !strings.Contains(fmt.Sprint(err), "serving-cert-replay") {
		t.Errorf("a replay got: %v", err)
	}
	var err error
	for try := 0; try < 10 && err == nil; try++ {
		err = write(fixture.Serving(ca, leaf))
	}
	if !strings.Contains(fmt.Sprint(err), "serving-cert-churn") {
		t.Errorf("ten re-signings got: %v", err)
	}
}

func TestABlindWatchShowsAndStopsNoRule(t *testing.T) {
	t.Parallel()
	ca := fixture.NewCA("k3s-server-ca")
	for name, fault := range map[string]lab.Fault{"accepts and closes": lab.AcceptsAndCloses, "a reset, then a black hole": lab.BlackHole} {
		t.Run(name, func(t *testing.T) {
			mostlyWaits(t)
			cluster := healthyCluster(t)
			balancer := lab.StartBalancer(t, cluster.Address)
			cluster.PodAddress = balancer.Address
			release := cluster.Install(t, "--set=replicas=1")
			awaitMetric(t, release, 1, "certlatch_facts_synced")

			balancer.Set(fault)
			broke := time.Now()
			cluster.Kubectl(t, "delete", "secret", "k3s-serving").Must(t)
			broken := fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})
			broken.Data["tls.crt"] = []byte("junk")
			cluster.KubectlWith(t, fixture.JSON(broken), "create", "--filename=-").Expect(t, 1, "serving-cert-broken")
			requireLoopRulesWork(t, cluster, ca)

			awaitMetric(t, release, 0, "certlatch_facts_synced")
			t.Logf("MEASURED the blind watch showed after %s", time.Since(broke).Round(time.Second))
			if log := release.Pods()[0].Output(); !strings.Contains(log, "cannot watch") || release.Metric(t, "certlatch_stored_changes_total", "k3s-serving") < 4 {
				t.Errorf("want the cause logged, and the stored changes counted:\n%s", log)
			}
			balancer.Set(lab.Healthy)
			awaitMetric(t, release, 1, "certlatch_facts_synced")
		})
	}

	t.Run("etcd is restored to an older revision", func(t *testing.T) {
		mostlyWaits(t)
		cluster := healthyCluster(t)
		release := cluster.Install(t, "--set=replicas=1,latch.enabled=false")
		retired, rotated := fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()}), fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})
		lab.Check(t, cluster.Write("k3s-supervisor@master01", retired))
		restore := cluster.BackUp(t)
		for n := range 300 {
			lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(fmt.Sprintf("%sclusterName: c%d\n", badConfig, n))))
		}
		lab.Check(t, cluster.Write("k3s-supervisor@master01", rotated))
		awaitMetric(t, release, 1, "certlatch_stored_findings", "etcd-cert-node-specific")

		restore()
		eventually(t, 1, func() lab.Result { return patchConfig(t, cluster, badConfig, "--dry-run=server") })
		// The servers still hold the rotated key, which is no replay now.
		lab.Check(t, cluster.Write("k3s-supervisor@master01", rotated))
		requireLoopRulesWork(t, cluster, ca)
		awaitMetric(t, release, 0, "certlatch_stored_findings", "etcd-cert-node-specific")
		awaitMetric(t, release, 1, "certlatch_facts_synced")
	})
}

func TestSignalsOfAGuardThatGuardsNothing(t *testing.T) {
	mostlyWaits(t)
	cluster := healthyCluster(t)
	cluster.KubectlWith(t, fixture.JSON(fixture.Mirrors(1)[0]), "create", "--filename=-").Must(t)
	release := cluster.Install(t, "--set=replicas=1,mode=audit")
	awaitMetric(t, release, 1, "certlatch_in_path")
	if left := time.Until(time.Unix(int64(release.Metric(t, "certlatch_serving_expiry_timestamp_seconds", "k3s-serving")), 0)); left.Round(fixture.Day) != 365*fixture.Day {
		t.Errorf("the serving certificate expires in %s", left)
	}

	// Each stored change is logged once.
	patchConfig(t, cluster, fixture.Kubespray("master02")).Must(t)
	lab.Check(t, cluster.Write("argocd-controller", fixture.KubeadmConfig(badConfig+"clusterName: a\n")))
	awaitMetric(t, release, 2, "certlatch_stored_changes_total", "kubeadm-config")
	pod := release.Pods()[0]
	release.Roll(t)
	log := pod.Output()
	for _, want := range []string{
		`"manager":"kubectl-patch","fields":["etcd.external.certFile","etcd.external.keyFile"]`,
		`"manager":"argocd-controller","fields":["clusterName","etcd.external.certFile","etcd.external.keyFile"]`,
		// Held back by the limit of one a minute, and said at the latest when the pod stops.
		`node-master03.pem is master03's`,
	} {
		if strings.Count(log, want) != 1 {
			t.Errorf("want %s once in:\n%s", want, log)
		}
	}

	cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=").Must(t)
	awaitMetric(t, release, 0, "certlatch_in_path")
	cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass-").Must(t)
	awaitMetric(t, release, 1, "certlatch_in_path")

	// This is also the break-glass for when the label cannot be set.
	cluster.Kubectl(t, "delete", "validatingwebhookconfiguration,mutatingwebhookconfiguration", lab.Name, "--ignore-not-found").Must(t)
	awaitMetric(t, release, 0, "certlatch_in_path")
	cluster.Kubectl(t, "delete", "configmap", "kubeadm-config").Must(t)
	awaitMetric(t, release, 1, "certlatch_object_missing")
	release.Run(t, "upgrade", lab.Name, release.Chart, "--reuse-values").Must(t)
	awaitMetric(t, release, 1, "certlatch_in_path")
}
