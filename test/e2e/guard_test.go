package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// guarded is a healthy cluster with the chart installed. Each step leaves it as it found it.
type guarded struct {
	*lab.Cluster
	release   *lab.Release
	good, bad string
}

func TestGuard(t *testing.T) {
	t.Parallel()
	for _, version := range []string{lab.Newest, lab.Oldest} {
		t.Run(version, func(t *testing.T) {
			mostlyComputes(t)
			g := &guarded{Cluster: ownHealthyCluster(t, version), good: configFor(version, "master01"), bad: configFor(version, "master03")}
			// The latch has a test of its own, and would keep kubeadm from storing the faults that these need.
			const validating = "--set=latch.enabled=false"
			g.release = g.Install(t, validating)

			t.Run("every kubectl verb is denied", g.kubectlVerbs)
			t.Run("a stored fault blocks nothing", g.storedFault)
			t.Run("the override fits one edit", g.override)
			t.Run("two printed overrides add up", g.twoOverrides)
			t.Run("KubeOne is warned, and each change leaves one Event", g.kubeOne)
			t.Run("kubeadm is warned", g.kubeadmIsWarned)
			t.Run("removal is denied", g.removal)
			t.Run("serving names", g.servingNames)
			t.Run("the account reads nothing else", g.account)
			t.Run("other objects are untouched", g.otherObjects)
			t.Run("bypass", g.bypass)

			g.release.Upgrade(t, validating, "--values", lab.InProject("charts/certlatch/values-strict.yaml"))
			t.Run("strict denies kubeadm", g.kubeadmIsDenied)
			g.release.Upgrade(t, validating, "--set=mode=audit")
			t.Run("audit mode", g.audit)
			g.release.Upgrade(t, validating)
			t.Run("down, then uninstalled", g.downAndUninstalled)
		})
	}
}

var badEditDenial = []string{
	"etcd.external.certFile", "[etcd-cert-node-specific]", "fail on master01 and master02",
	"Use /etc/ssl/etcd/ssl/node-master01.pem", "certlatch.io/allow=etcd-cert-node-specific.",
}

func (g *guarded) kubectlVerbs(t *testing.T) {
	g.Edit(t, "node-master01", "node-master03").Expect(t, 1, append(badEditDenial, "was not valid")...)
	patchConfig(t, g.Cluster, g.bad).Expect(t, 1, badEditDenial...)
	manifest := fixture.JSON(fixture.KubeadmConfig(g.bad))
	g.KubectlWith(t, manifest, "apply", "--filename=-").Expect(t, 1, badEditDenial...)
	g.KubectlWith(t, manifest, "apply", "--server-side", "--force-conflicts", "--filename=-").Expect(t, 1, badEditDenial...)
	g.KubectlWith(t, manifest, "replace", "--filename=-").Expect(t, 1, badEditDenial...)
	patchConfig(t, g.Cluster, strings.Replace(g.good, "master01-key", "master02-key", 1)).Expect(t, 1, "etcd-cert-key-mismatch")
	patchConfig(t, g.Cluster, g.good+"oops").Expect(t, 1, "config-unreadable")
	g.KubectlWith(t, manifest, "create", "--filename=-").Expect(t, 1, "AlreadyExists")
	g.requireStored(t, g.good)
}

func (g *guarded) requireStored(t *testing.T, want string) {
	t.Helper()
	if got := g.Config(t); got != want {
		t.Fatalf("stored:\n%s\nwant:\n%s", got, want)
	}
}

func (g *guarded) storedFault(t *testing.T) {
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.bad)))
	awaitMetric(t, g.release, 2, "certlatch_stored_findings", "etcd-cert-node-specific", `action="deny"`)

	g.Kubectl(t, "label", "configmap", "kubeadm-config", "team=platform").Must(t).Without(t, "Warning")
	patchConfig(t, g.Cluster, g.bad+"clusterName: production\n").Expect(t, 0, "Warning", "already stored")
	g.Edit(t, "node-master03", "node-master01").Expect(t, 0, "edited").Without(t, "Warning")
	awaitMetric(t, g.release, 0, "certlatch_stored_findings")
	patchConfig(t, g.Cluster, g.good).Must(t)
}

func (g *guarded) override(t *testing.T) {
	override := overrideIn(t, patchConfig(t, g.Cluster, g.bad))
	g.Kubectl(t, "annotate", "configmap", "kubeadm-config", override).Must(t)
	patchConfig(t, g.Cluster, configFor(g.Version, "master02")).Expect(t, 1, "etcd-cert-node-specific")
	patchConfig(t, g.Cluster, g.bad+"oops").Expect(t, 1, "config-unreadable")
	patchConfig(t, g.Cluster, g.bad).Expect(t, 0, "Allowed by the override")
	lab.Check(t, g.Write("kubectl-replace", fixture.KubeadmConfig(g.good)))

	together := fixture.KubeadmConfig(g.bad)
	key, value, _ := strings.Cut(override, "=")
	together.Annotations[key] = value
	g.KubectlWith(t, fixture.JSON(together), "replace", "--filename=-").Must(t)
	g.requireStored(t, g.bad)
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.good)))
}

func (g *guarded) twoOverrides(t *testing.T) {
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.bad+"certificatesDir: pki\n")))
	commands := regexp.MustCompile(`Override: (.*)`).FindAllStringSubmatch(scan(t, g.Cluster, "--observe=0").Expect(t, 1, "2 denied").Stdout, -1)
	for _, command := range commands {
		paste(t, g.Cluster, t.TempDir(), command[1]).Must(t)
	}
	scan(t, g.Cluster, "--observe=0").Expect(t, 0, "0 denied, 2 warned")
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.good)))
}

func (g *guarded) kubeOne(t *testing.T) {
	lab.Check(t, g.Write("kubeone", fixture.KubeadmConfig(g.good+"apiServer: {extraArgs: {encryption-provider-config: /etc/kubernetes/pki/seal.yaml}}\n")))
	// Only the text that was stored before takes the edit back.
	eventually(t, 0, func() lab.Result { return patchConfig(t, g.Cluster, g.good, "--dry-run=server") }).Expect(t, 0, "encryption-dropped")
	stale := g.good + "clusterName: stale\n"
	patchConfig(t, g.Cluster, stale).Expect(t, 1, "encryption-dropped")
	patchConfig(t, g.Cluster, stale, "--field-manager=kubeone").Expect(t, 0, "Warning", "encryption-dropped")
	patchConfig(t, g.Cluster, g.good).Must(t)
	awaitMetric(t, g.release, 1, "certlatch_findings_total", "encryption-dropped", "waived_kubeadm")

	// Both replicas see both changes.
	const changes = "kubectl -n kube-system get events --field-selector=reason=Changed | grep kubeone | grep -c seal.yaml"
	eventually(t, 0, func() lab.Result { return paste(t, g.Cluster, t.TempDir(), `test "$(`+changes+`)" = 2`) })
}

func (g *guarded) kubeadmIsWarned(t *testing.T) {
	uploadConfig(t, g.Cluster, g.Version, g.bad).Expect(t, 0, "[etcd-cert-node-specific]", "kubeadm wrote it")
	if !strings.Contains(g.Config(t), "node-master03.pem") {
		t.Error("kubeadm's write was not stored")
	}
	// kubeadm now owns the field, which must not pass for the next writer.
	patchConfig(t, g.Cluster, configFor(g.Version, "master02")).Expect(t, 1, "etcd-cert-node-specific")

	g.Kubectl(t, "patch", "configmap", "kubeadm-config", "--type=merge", `--patch={"metadata":{"managedFields":[{}]}}`).Must(t)
	patchConfig(t, g.Cluster, configFor(g.Version, "master02")).Expect(t, 1, "etcd-cert-node-specific")
	uploadConfig(t, g.Cluster, g.Version, configFor(g.Version, "master02")).Expect(t, 0, "kubeadm wrote it")

	uploadConfig(t, g.Cluster, g.Version, g.good).Must(t).Without(t, "etcd-cert")
}

// kubeadm 1.24 would retry for two minutes, so the newest one writes to both API servers.
func (g *guarded) kubeadmIsDenied(t *testing.T) {
	uploadConfig(t, g.Cluster, lab.Newest, badConfig).Expect(t, 1, "denied the request", "[etcd-cert-node-specific]")
	if strings.Contains(g.Config(t), "node-master03.pem") {
		t.Error("kubeadm's write was stored")
	}
}

// This step follows one in which kubeadm wrote last.
func (g *guarded) removal(t *testing.T) {
	denied := g.Kubectl(t, "delete", "configmap", "kubeadm-config").Expect(t, 1, "Forbidden", "[config-removed]")
	g.Kubectl(t, "delete", "--raw", "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=kubeadm-config").Expect(t, 1, "[config-removed]")
	g.Kubectl(t, "patch", "configmap", "kubeadm-config", `--patch={"immutable":true}`, "--field-manager=kubeadm").
		Expect(t, 1, "[config-removed]").Without(t, "field is immutable")

	override := overrideIn(t, denied)
	g.Kubectl(t, "annotate", "configmap", "kubeadm-config", override).Must(t)
	g.Kubectl(t, "delete", "configmap", "kubeadm-config").Must(t)
	eventually(t, 1, func() lab.Result {
		return g.KubectlWith(t, fixture.JSON(fixture.KubeadmConfig(g.bad)), "create", "--dry-run=server", "--filename=-")
	}).Expect(t, 1, badEditDenial...)
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.good)))
	g.Kubectl(t, "annotate", "configmap", "kubeadm-config", override).Must(t)
	g.Kubectl(t, "delete", "configmap", "kubeadm-config").Expect(t, 1, "[config-removed]")
}

func (g *guarded) dropTLSSAN(t *testing.T) lab.Result {
	return g.Kubectl(t, "annotate", "secret", "k3s-serving", fixture.NameKey(fixture.TLSSAN)+"-")
}

func (g *guarded) servingNames(t *testing.T) {
	g.dropTLSSAN(t).Expect(t, 1, "[serving-san-dropped]", fixture.TLSSAN, "--tls-san")
	added := fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{Names: fixture.Names("new.example.com")})
	lab.Check(t, g.Write("k3s-supervisor@master02", added))
}

func (g *guarded) account(t *testing.T) {
	g.Kubectl(t, "create", "secret", "generic", "other", "--from-literal=a=b").Must(t)
	as := func(args ...string) lab.Result {
		return g.Kubectl(t, append(args, "--kubeconfig", g.KubeconfigFor(t, g.Token(t, lab.Name, lab.Name)))...)
	}
	as("get", "secrets", "--field-selector=metadata.name=k3s-serving").Expect(t, 0, "k3s-serving")
	as("get", "service", "kubernetes", "--namespace=default").Must(t)
	as("auth", "can-i", "get", "lease/kube-controller-manager").Must(t)
	as("auth", "can-i", "watch", "configmap/kube-root-ca.crt").Must(t)
	for _, args := range [][]string{
		{"get", "secret", "other"}, {"get", "secrets"}, {"get", "secrets", "--field-selector=metadata.name=other"},
		{"get", "secrets", "--namespace=" + lab.Name}, {"get", "configmaps"}, {"get", "services", "--namespace=default"},
		{"delete", "secret", "k3s-serving"},
	} {
		as(args...).Expect(t, 1, "Forbidden")
	}
}

func (g *guarded) otherObjects(t *testing.T) {
	decisions := g.release.Metric(t, "certlatch_decisions_total")
	lookAlike := fixture.KubeadmConfig(g.bad)
	lookAlike.Name = "kubeadm-config-backup"
	g.KubectlWith(t, fixture.JSON(lookAlike), "create", "--filename=-").Must(t).Without(t, "Warning")
	g.Kubectl(t, "delete", "configmap", lookAlike.Name).Must(t).Without(t, "Warning")
	g.Kubectl(t, "create", "secret", "generic", "kubeadm-config", "--from-literal=tls.crt=junk").Must(t).Without(t, "Warning")

	elsewhere := fixture.KubeadmConfig(g.bad)
	elsewhere.Namespace = "default"
	g.KubectlWith(t, fixture.JSON(elsewhere), "create", "--namespace=default", "--filename=-").Must(t).Without(t, "Warning")
	if now := g.release.Metric(t, "certlatch_decisions_total"); now != decisions {
		t.Errorf("%v other objects were judged", now-decisions)
	}
}

func (g *guarded) bypass(t *testing.T) {
	g.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
	eventually(t, 0, func() lab.Result { return patchConfig(t, g.Cluster, g.bad) }).Without(t, "Warning")
	g.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 1, "Webhook: bypassed")
	patchConfig(t, g.Cluster, g.good).Must(t)
	g.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass-").Must(t)
	eventually(t, 1, func() lab.Result { return patchConfig(t, g.Cluster, g.bad, "--dry-run=server") })

	_, lastResort, _ := strings.Cut(string(lab.ReadFile(t, lab.InProject("docs/on-call.md"))), "kubectl delete validating")
	lines := strings.Split("kubectl delete validating"+lastResort, "\n")
	paste(t, g.Cluster, t.TempDir(), lines[0]).Must(t)
	eventually(t, 0, func() lab.Result { return patchConfig(t, g.Cluster, g.bad, "--dry-run=server") })
	paste(t, g.Cluster, t.TempDir(), strings.Replace(lines[1], "helm ", lab.Program(t, "helm-4")+" ", 1)).Must(t)
	eventually(t, 1, func() lab.Result { return patchConfig(t, g.Cluster, g.bad, "--dry-run=server") })
	g.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 0, "Webhook: registered, enforce mode, 2 of 2 pods ready, latch off, agent off", "Policy:  the installed one")
}

func (g *guarded) audit(t *testing.T) {
	patchConfig(t, g.Cluster, g.bad).Expect(t, 0, append(badEditDenial, "Warning: would deny")...)
	g.requireStored(t, g.bad)
	patchConfig(t, g.Cluster, strings.Replace(g.bad, "master03-key", "master01-key", 1)).Expect(t, 0, "would deny", "etcd-cert-key-mismatch")
	patchConfig(t, g.Cluster, "oops").Expect(t, 0, "would deny", "config-unreadable")
	g.Kubectl(t, "delete", "configmap", "kubeadm-config").Expect(t, 0, "would deny", "config-removed")
	lab.Check(t, g.Write("kubeadm", fixture.KubeadmConfig(g.good)))

	g.dropTLSSAN(t).Expect(t, 0, "Warning: would deny", "serving-san-dropped")
	g.Kubectl(t, "get", "secret", "k3s-serving", "--output=jsonpath={.metadata.annotations}").Must(t).Without(t, fixture.TLSSAN)
}

func (g *guarded) downAndUninstalled(t *testing.T) {
	g.release.Kill(t)
	g.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 0, "Webhook: down, enforce mode, 0 of 2 pods ready")
	patchConfig(t, g.Cluster, g.bad).Must(t)
	// The alert on fail-opens depends on this name and label.
	page := g.Kubectl(t, "get", "--raw", "/metrics").Must(t).Stdout
	if count, _ := lab.SumMetric(page, "apiserver_admission_webhook_fail_open_count", `name="kubeadm-config.certlatch.io"`); count == 0 {
		t.Error("the API server counted no fail-open")
	}
	g.release.Run(t, "uninstall", lab.Name).Must(t)
	requireNothingLeft(t, g.Cluster)
}

func requireNothingLeft(t *testing.T, cluster *lab.Cluster) {
	t.Helper()
	cluster.Kubectl(t, "get", "--all-namespaces", "--selector=app.kubernetes.io/name=certlatch",
		"validatingwebhookconfigurations,mutatingwebhookconfigurations,daemonsets,clusterroles,clusterrolebindings,roles,rolebindings,deployments,services,secrets,configmaps").
		Expect(t, 0, "No resources found")
}

func TestNotesProveThatTheGuardIsLive(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	rke2 := fixture.Serving(fixture.NewCA("rke2-server-ca"), fixture.Leaf{Names: fixture.Names()})
	rke2.Name = "rke2-serving"
	lab.Check(t, cluster.Write("rke2-supervisor@master01", rke2))

	notes := cluster.NewRelease(t).Upgrade(t).Stdout
	probes := regexp.MustCompile(`kubectl (.*--dry-run=server.*)`).FindAllStringSubmatch(notes, -1)
	if len(probes) != 3 {
		t.Fatalf("want a probe for each object in:\n%s", notes)
	}
	for _, probe := range probes {
		cluster.Command("sh", "-c", lab.Program(t, "kubectl")+" "+probe[1]).Run(t).Expect(t, 1, "is invalid", "certlatch.io/allow=")
	}

	patchConfig(t, cluster, badConfig).Expect(t, 1)
	events := awaitEvents(t, cluster, 1)
	if len(events) != 1 || events[0].Reason != "Denied" || !strings.Contains(events[0].Message, "etcd-cert-node-specific") {
		t.Errorf("want an Event for the real edit and none for the dry runs, got %+v", events)
	}
	cluster.Kubectl(t, "describe", "configmap", "kubeadm-config").Expect(t, 0, "Denied")
}

func awaitEvents(t *testing.T, cluster *lab.Cluster, atLeast int) []corev1.Event {
	t.Helper()
	var events []corev1.Event
	lab.Eventually(t, lab.Patience, func() error {
		list, err := cluster.Core.Events(metav1.NamespaceSystem).List(context.Background(), metav1.ListOptions{FieldSelector: "source=certlatch,type=Warning"})
		if err != nil {
			return err
		}
		events = list.Items
		if len(events) < atLeast {
			return fmt.Errorf("%d Events, want %d", len(events), atLeast)
		}
		return nil
	})
	return events
}
