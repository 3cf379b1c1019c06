package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// agentOn makes the DaemonSet's pod on a node, and returns its container and a kubeconfig with its own token.
func agentOn(t *testing.T, cluster *lab.Cluster, node string) (container corev1.Container, kubeconfig string) {
	t.Helper()
	var agent appsv1.DaemonSet
	lab.Check(t, yaml.Unmarshal([]byte(cluster.Kubectl(t, "get", "daemonset", "certlatch-agent", "--namespace", lab.Name, "--output=yaml").Must(t).Stdout), &agent))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "agent-" + node}, Spec: agent.Spec.Template.Spec}
	pod.Spec.NodeName = node
	pod = fixture.Must(cluster.Core.Pods(lab.Name).Create(t.Context(), pod, metav1.CreateOptions{}))
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	token := fixture.Must(cluster.Core.ServiceAccounts(lab.Name).CreateToken(t.Context(), pod.Spec.ServiceAccountName, request, metav1.CreateOptions{}))
	return pod.Spec.Containers[0], cluster.KubeconfigFor(t, token.Status.Token)
}

func TestNodeAgent(t *testing.T) {
	mostlyComputes(t)
	k := newKubespray(t)
	release := k.NewRelease(t)
	release.Upgrade(t, "--set=replicas=1,nodeAgent.enabled=true")
	n, canary := k.nodes[1], fixture.NewCanary()
	n.write(t, etcdSSL+"canary.pem", canary.PEM)
	container, kubeconfig := agentOn(t, k.Cluster, "master02")
	command := lab.Command{Path: lab.Certlatch(t), Args: append(container.Args, "--node=master02", "--root="+n.root, "--kubeconfig="+kubeconfig, "--interval=1s")}
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	agent := command.Start(t)

	node := func() *corev1.Node {
		return fixture.Must(k.Core.Nodes().Get(t.Context(), "master02", metav1.GetOptions{}))
	}
	awaitReport := func(text string, want bool) {
		t.Helper()
		agent.WaitUntil(t, func() error {
			if report := node().Annotations["certlatch.io/node-report"]; report == "" || strings.Contains(report, text) != want {
				return fmt.Errorf("%q: want %t in %s\n%s", text, want, report, agent.Output())
			}
			return nil
		})
	}

	awaitReport("canary.pem", true)
	quiet := node()
	time.Sleep(3500 * time.Millisecond)
	if node().ResourceVersion != quiet.ResourceVersion || canary.FoundIn(fmt.Sprint(quiet.Annotations)+agent.Output()) != "" {
		t.Errorf("it wrote although nothing changed, or the key leaked: %v", quiet.Annotations)
	}
	if strings.Contains(agent.Output(), "(forbidden)") {
		t.Errorf("the agent lacks a right:\n%s", agent.Output())
	}
	scan(t, k.Cluster).Expect(t, 0, "s ago, 0 findings", "agent on", "latch on")
	// The other two nodes have no agent here.
	awaitMetric(t, release, 2, "certlatch_node_report_overdue")
	awaitMetric(t, release, 0, "certlatch_node_report_overdue", `node="master02"`)

	n.write(t, nodeConfigFile, []byte("{"))
	awaitReport("config-file-drift", true)

	lab.Check(t, os.Remove(n.path(etcdSSL+"canary.pem")))
	awaitReport("canary.pem", false)

	n.writePair(t, "master01", n.etcdCA.Issue(fixture.Leaf{NotAfter: time.Now().Add(10 * fixture.Day)}))
	awaitMetric(t, release, 1, "certlatch_node_findings", `node="master02"`, "etcd-cert-unusable", `action="warn"`)
	scan(t, k.Cluster).Expect(t, 0, "warn  node/master02  etcd-cert-unusable")

	regenerated := fixture.NewCA("etcd-ca")
	n.write(t, etcdSSL+"ca.pem", regenerated.CertPEM)
	n.writePair(t, "master01", regenerated.Issue(fixture.Leaf{}))
	awaitMetric(t, release, 1, "certlatch_node_findings", `node="master02"`, "etcd-handshake", `action="deny"`)
	scan(t, k.Cluster).Expect(t, 1, "deny  node/master02  etcd-handshake")

	t.Logf("MEASURED the agent peaked at %.1f MiB", agent.PeakMiB(t))
	agent.Signal(syscall.SIGTERM)
	agent.Wait(t, lab.Patience).Must(t)

	t.Run("shows when it has stopped", func(t *testing.T) {
		report := facts.ParseReport(node().Annotations[facts.ReportAnnotation])
		report.Time = report.Time.Add(-2 * fixture.Day)
		k.Kubectl(t, "annotate", "--overwrite", "node", "master02", facts.ReportAnnotation+"="+report.Encode()).Must(t)
		awaitMetric(t, release, 1, "certlatch_node_report_overdue", `node="master02"`)
		scan(t, k.Cluster).Expect(t, 1, "2d ago, ", ", overdue")
	})

	t.Run("may change nothing else", func(t *testing.T) {
		as := func(args ...string) lab.Result { return k.Kubectl(t, append(args, "--kubeconfig", kubeconfig)...) }
		as("annotate", "--overwrite", "node", "master01", "certlatch.io/node-report=x").Expect(t, 1, "only the Node that it runs on")
		for _, change := range []string{"label node master02 a=b", "annotate node master02 a=b", "annotate node master02 k3s.io/node-args-", "taint node master02 a=b:NoExecute"} {
			as(strings.Fields(change)...).Expect(t, 1, "only the annotation")
		}
		as("get", "secrets").Expect(t, 1, "Forbidden")
	})

	t.Run("gives up where it cannot publish", func(t *testing.T) {
		certlatch(t, append(container.Args, "--node=absent", "--root="+n.root, "--kubeconfig="+kubeconfig, "--interval=1s")...).Expect(t, 2, "giving up", `"absent" not found`)
	})

	t.Run("kubelet.conf can publish, under the kubelet's name", func(t *testing.T) {
		k.nodes[0].preflight(t, "--publish", "--kubeconfig=/etc/kubernetes/kubelet.conf").Expect(t, 0, "Published the report on Node master01", "the Nodes (forbidden)")
		k.nodes[0].preflight(t, "--publish", "--node=master03").Expect(t, 2, "these are the files of master01").Without(t, "Published")
	})

	t.Run("a garbled report denies nothing", func(t *testing.T) {
		for _, report := range []string{"{", `{"version":1}`, `{"version":2}`, strings.Repeat("x", 100_000)} {
			k.Kubectl(t, "annotate", "--overwrite", "nodes", "--all", "certlatch.io/node-report="+report).Must(t)
			scan(t, k.Cluster).Expect(t, 0, "no findings")
			patchConfig(t, k.Cluster, k.healthy+"\n# a comment", "--dry-run=server").Must(t).Without(t, "Warning")
		}
	})
}

func TestTheDefaultsInstallNoAgentAndNoWritePermission(t *testing.T) {
	mostlyComputes(t)
	rendered := template(t, "helm-4").Expect(t, 0, "MutatingWebhookConfiguration").Without(t, "DaemonSet", "hostPath")
	template(t, "helm-4", "--set=latch.enabled=false,askServers=false").Expect(t, 0, "--ask-servers=false").Without(t, "Mutating", "nonResourceURLs")
	for line := range strings.Lines(rendered.Stdout) {
		if _, verbs, found := strings.Cut(strings.TrimSpace(line), "verbs: "); found && !slices.Contains([]string{"[get]", "[list]", "[list, watch]", "[get, list, watch]", "[create, patch]"}, verbs) {
			t.Errorf("the verbs %s", verbs)
		}
	}
	if strings.Count(rendered.Stdout, "[create, patch]") != 1 {
		t.Error("something other than Events can be written")
	}
}
