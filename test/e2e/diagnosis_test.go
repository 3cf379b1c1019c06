package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func scan(t *testing.T, cluster *lab.Cluster, args ...string) lab.Result {
	t.Helper()
	return cluster.Command(lab.Certlatch(t), append([]string{"scan"}, args...)...).Run(t)
}

func (k *k3s) scan(args ...string) lab.Result {
	k.Helper()
	return scan(k.T, k.cluster, args...)
}

func TestScanNamesEachLoop(t *testing.T) {
	t.Parallel()
	two := func(k *k3s) { k.joinAll(lab.Wildcard, lab.Wildcard) }
	for kind, test := range map[string]struct {
		begin func(*k3s)
		says  []string
		// cure is run where scan's advice is a command.
		cure func(*k3s)
	}{
		"replay":           {begin: replay(lab.Old, lab.Old), says: []string{"written by server server", "webhook ends this"}},
		"version mismatch": {begin: mismatch(lab.Server{Library: lab.Queued}), says: []string{"server server1 (v1.34.2+k3s1)", "one version"}},
		"short lifetime":   {begin: func(k *k3s) { k.join(lab.Server{Library: lab.Queued, LifetimeDays: 100}) }, says: []string{"CATTLE_NEW_SIGNED"}},
		"flapping name":    {begin: func(k *k3s) { two(k); k.flapName() }, says: []string{"SAN " + askedName}},
		"flapping key":     {begin: func(k *k3s) { two(k); k.flapKey() }, says: []string{"cert-manager and server", "listener.cattle.io/static"}},
		"bad name": {
			begin: func(k *k3s) {
				two(k)
				k.cluster.Kubectl(k, "annotate", "secret", k.secret, "listener.cattle.io/cn-url=https://lb").Must(k)
			},
			says: []string{"invalid SAN https://lb", "certlatch fix --apply"},
			cure: func(k *k3s) { fix(k.T, k.cluster, k.TempDir(), "--apply").Expect(k, 0, "Repaired k3s-serving") },
		},
	} {
		t.Run(kind, func(t *testing.T) {
			mostlyWaits(t)
			k := newK3s(t, clusters.Borrow(t), "k3s-serving")
			test.begin(k)
			says := slices.Concat(test.says, []string{"serving-loop-running", "A loop is running (" + kind + "): ", "certificates a second"})
			scanOfLoop := func() lab.Result { return k.throughoutALoop(func() lab.Result { return k.scan() }) }
			scanOfLoop().Expect(t, 1, says...)
			k.scan("--observe=0").Without(t, "serving-loop-running")
			if kind == "version mismatch" {
				fix(t, k.cluster, t.TempDir()).Expect(t, 1, "serving-loop-running").Without(t, "Nothing to repair")
			}

			k.cluster.Install(t, "--set=mode=audit,replicas=1")
			scanOfLoop().Expect(t, 1, append(says, "audit mode")...)
			if test.cure != nil {
				test.cure(k)
				k.scan().Expect(t, 0, "no findings")
			}
		})
	}
}

// Each write of a replay is a race, and one server can win them all, so the ledger says whom to expect.
func TestScanNamesEveryWriterOfALoop(t *testing.T) {
	mostlyWaits(t)
	k := newK3s(t, clusters.Borrow(t), "k3s-serving")
	replay(lab.Old, lab.Old)(k)

	const observe = 10 * time.Second
	command := k.cluster.Command(lab.Certlatch(t), "scan", "--observe="+observe.String())
	var writers []string
	scanned := k.throughoutALoop(func() lab.Result {
		started := time.Now()
		result := command.Run(t)
		// The watch covered this stretch, wherever in the command's run it fell.
		writers = k.ledger.Writers(time.Now().Add(-observe), started.Add(observe))
		return result
	})
	if len(writers) == 0 {
		t.Fatal("no certificate was stored while scan watched")
	}
	for _, writer := range writers {
		scanned.Expect(t, 1, "server "+strings.TrimPrefix(writer, "k3s-supervisor@")+" (v1.25.7+k3s1)")
	}
}

func TestScanNamesAWriteThatItWatched(t *testing.T) {
	mostlyWaits(t)
	k := newK3s(t, clusters.Borrow(t), "k3s-serving")
	mismatch(lab.Server{Library: lab.Queued})(k)

	watching := k.cluster.Command(lab.Certlatch(t), "scan", "--observe=6s", "--output=json").Start(t)
	midway := time.Now().Add(3 * time.Second)
	var scanned struct {
		Cluster struct{ LastWrites []struct{ Time time.Time } }
	}
	lab.Check(t, json.Unmarshal([]byte(watching.Wait(t, lab.Patience).Expect(t, 1).Stdout), &scanned))
	if writes := scanned.Cluster.LastWrites; len(writes) != 1 || writes[0].Time.Before(midway) {
		t.Errorf("the last writes are %v, but the loop went on after %v", writes, midway)
	}
}

func TestScanSeesNoLoopInHealthyOperations(t *testing.T) {
	mostlyWaits(t)
	k := newK3s(t, clusters.Borrow(t), "k3s-serving")
	k.unguarded = true
	k.joinAll(lab.Wildcard)
	k.scan("--fail-on=warn").Expect(t, 0, "no findings", "last written by k3s-supervisor@server1")

	during := func(operation func()) {
		watching := k.cluster.Command(lab.Certlatch(t), "scan").Start(t)
		operation()
		watching.Wait(t, lab.Patience).Must(t)
		k.scan().Must(t)
	}
	during(func() {
		for range 6 {
			k.add(lab.Server{Library: lab.Wildcard})
		}
	})
	k.converge()
	during(func() { k.rotate(k.servers[0]) })
}

func TestAWildcardOnOldServersIsWarnedAboutBeforeItLoops(t *testing.T) {
	mostlyWaits(t)
	k := newK3s(t, clusters.Borrow(t), "k3s-serving")
	for range 2 {
		k.join(lab.Server{Library: lab.Queued, SANs: []string{wildcard}})
	}
	k.ledger.AwaitQuiet(t, time.Second)
	k.scan().Expect(t, 0, "serving-wildcard-skew", "The first server that is upgraded will add it", "0 denied, 1 warned")

	k.servers[0].Library = lab.Wildcard
	k.servers[0].Start(t, k.cluster)
	k.requireLoop()
	k.scan().Expect(t, 1, "(version mismatch)")
}

func TestMissingAndUnneededNames(t *testing.T) {
	mostlyWaits(t)
	cluster := clusters.Borrow(t)
	release := cluster.Install(t, "--set=replicas=1")
	k := newK3s(t, cluster, "k3s-serving")
	k.joinAll(lab.Wildcard, lab.Wildcard)
	k.join(lab.Server{Library: lab.Wildcard, SANs: []string{"lb.example.com"}})
	needed := slices.Clone(k.asked)
	if release.Metric(t, "certlatch_findings_total", "serving-san-missing") != 0 {
		t.Errorf("joining servers drew a warning:\n%s", release.Pods()[0].Output())
	}

	dead := []string{"dead.example.com", strings.Repeat("long", 12) + ".example.com"}
	for _, name := range dead {
		k.teach(name, k.servers[0])
	}
	listing := k.scan("--names", "--observe=0").Expect(t, 0, "it is a --tls-san of server3", "until a server next signs it")
	if unneeded := strings.Count(listing.Stdout, "nothing known needs it"); unneeded != len(dead) {
		t.Errorf("%d names are called unneeded:\n%s", unneeded, listing.Stdout)
	}
	paste(t, cluster, t.TempDir(), paragraphAfter(t, listing, "To prune them:")).Must(t)
	k.ledger.AwaitQuiet(t, time.Second)
	k.asked = needed
	k.teach("next.example.com", k.servers[1])
	if leaf := k.converge(); holds(leaf, dead[0]) || holds(leaf, dead[1]) {
		t.Errorf("a pruned name is still signed: %v", leaf.DNSNames)
	}

	cluster.Kubectl(t, "annotate", "--overwrite", "node", "server1", `k3s.io/node-args=["server","--tls-san","unsigned.example.com"]`).Must(t)
	k.scan("--observe=0").Expect(t, 0, "serving-san-missing", "lacks unsigned.example.com, but it is a --tls-san of server1")

	own := fixture.Serving(k.ca, fixture.Leaf{Names: slices.DeleteFunc(needed, func(name string) bool { return name == "kubernetes.default" })})
	own.Annotations["listener.cattle.io/static"] = "true"
	cluster.KubectlWith(t, fixture.JSON(own), "replace", "--filename=-").Expect(t, 0, "[serving-san-missing] The certificate lacks kubernetes.default,")
	k.scan("--observe=0", "--names").Expect(t, 0, "lacks kubernetes.default,", "Do not prune now")
}

func TestProbe(t *testing.T) {
	mostlyWaits(t)
	cluster := healthyCluster(t)
	versions := func() string {
		return cluster.Kubectl(t, "get", "configmap/kubeadm-config", "secret/k3s-serving", "--output=jsonpath={.items[*].metadata.resourceVersion}").Must(t).Stdout
	}
	before := versions()
	probe := func(code int, says ...string) {
		t.Helper()
		eventually(t, code, func() lab.Result { return scan(t, cluster, "--probe", "--observe=0") }).Expect(t, code, says...)
	}
	probe(1, "webhook-not-answering", "is not registered")

	release := cluster.NewRelease(t)
	for _, values := range []string{"mode=audit", "mode=enforce,policy.rules.config-unreadable=off,policy.rules.serving-san-invalid=off"} {
		release.Upgrade(t, "--set=replicas=1,"+values)
		probe(0, "Probed:  kubeadm-config, k3s-serving")

		cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
		probe(1, "certlatch.io/bypass is set", "2 denied")
		cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass-").Must(t)

		setCA := func(bundle string) {
			patch := fmt.Sprintf(`[{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":%s}]`, bundle)
			cluster.Kubectl(t, "patch", "validatingwebhookconfiguration", lab.Name, "--type=json", "--field-manager=helm", "--patch", patch).Must(t)
		}
		right := cluster.Kubectl(t, "get", "validatingwebhookconfiguration", lab.Name, "--output=jsonpath={.webhooks[0].clientConfig.caBundle}").Must(t).Stdout
		probe(0)
		setCA(string(fixture.JSON(fixture.NewCA("another").CertPEM)))
		probe(1, "caBundle does not match", "1 denied")
		setCA(`"` + right + `"`)

		release.Kill(t)
		probe(1, "None of its pods is ready", "2 denied")
	}
	if versions() != before {
		t.Error("a probe stored something")
	}

	cluster.Kubectl(t, "create", "serviceaccount", "viewer").Must(t)
	cluster.Kubectl(t, "create", "role", "viewer", "--verb=get", "--resource=configmaps,secrets").Must(t)
	cluster.Kubectl(t, "create", "rolebinding", "viewer", "--role=viewer", "--serviceaccount=kube-system:viewer").Must(t)
	viewer := "--kubeconfig=" + cluster.KubeconfigFor(t, cluster.Token(t, "kube-system", "viewer"))
	eventually(t, 0, func() lab.Result { return scan(t, cluster, viewer) }).Expect(t, 0, "Without the Nodes (forbidden)", "so a loop would go unseen")
	scan(t, cluster, viewer, "--probe").Expect(t, 2, "cannot probe", "forbidden")
}

func TestAProbeLosesNoFindingAndBelievesAnAnswer(t *testing.T) {
	mostlyWaits(t)
	cluster := healthyCluster(t)
	cluster.Kubectl(t, "patch", "configmap", "kubeadm-config", `--patch={"immutable":true}`).Must(t)
	cluster.Install(t, "--set=replicas=1")
	// This is how pods look on Nodes that are NotReady.
	cluster.Kubectl(t, "patch", "deployment", lab.Name, "--namespace", lab.Name, "--subresource=status", `--patch={"status":{"readyReplicas":0}}`).Must(t)
	scan(t, cluster, "--probe", "--observe=0").Expect(t, 1, "config-removed", "immutable", "Webhook: answering").Without(t, "Webhook: down")

	cluster.KubectlWith(t, fixture.JSON(fixture.KubeadmConfig(goodConfig)), "replace", "--force", "--filename=-").Must(t)
	scan(t, cluster, "--probe", "--observe=0").Expect(t, 0, "no findings")

	// Just after an install, the first write can still pass the webhook by.
	cluster.Kubectl(t, "patch", "deployment", lab.Name, "--namespace", lab.Name, "--subresource=status", `--patch={"status":{"readyReplicas":1}}`).Must(t)
	var hasPassedOne atomic.Bool
	slowToStart := throughProxy(t, cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/kubeadm-config") || hasPassedOne.Swap(true) {
			forward.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(fixture.JSON(fixture.KubeadmConfig(goodConfig)))
	})
	scan(t, cluster, "--probe", "--observe=0", "--kubeconfig="+slowToStart).Expect(t, 0, "Webhook: answering")

	override := overrideIn(t, cluster.Kubectl(t, "delete", "configmap", "kubeadm-config"))
	cluster.Kubectl(t, "annotate", "configmap", "kubeadm-config", override).Must(t)
	cluster.Kubectl(t, "delete", "configmap", "kubeadm-config").Must(t)
	cluster.KubectlWith(t, fixture.JSON(fixture.Mirrors(1)[0]), "create", "--filename=-").Must(t)
	scan(t, cluster, "--probe", "--observe=0").Expect(t, 1, "it has no such ConfigMap")
}
