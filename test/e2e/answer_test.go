package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// upgradable is a healthy kubespray cluster with all that kubeadm leaves in the API, and the files of its master02.
type upgradable struct {
	*lab.Cluster
	root string
}

func newUpgradable(t *testing.T) upgradable {
	t.Helper()
	u := upgradable{clusters.Borrow(t), t.TempDir()}
	u.Found(t)
	lab.Check(t, u.Write("kubeadm", fixture.KubeadmConfig(goodConfig)))
	u.KubectlWith(t, fixture.KubeadmsObjects(), "create", "--namespace=", "--validate=false", "--filename=-").Must(t)

	own, ca := &node{root: u.root}, fixture.NewCA("etcd-ca")
	own.write(t, etcdSSL+"ca.pem", ca.CertPEM)
	own.writePair(t, "master01", ca.Issue(fixture.Leaf{}))
	own.writePair(t, "master02", ca.Issue(fixture.Leaf{}))
	own.write(t, "/var/lib/kubelet/config.yaml", []byte(fixture.KubeletConfiguration))
	for _, pod := range fixture.Mirrors(2) {
		own.write(t, "/etc/kubernetes/manifests/"+pod.Labels["component"]+".yaml", fixture.Must(yaml.Marshal(pod)))
	}
	return u
}

// command is scan or preflight, before the next upgrade.
func (u upgradable) command(t *testing.T, name string, more ...string) lab.Command {
	args := []string{name, "--to=next", "--kubeconfig", u.Kubeconfig}
	if name == "preflight" {
		args = append(args, "--offline", "--node=master02", "--root", u.root)
	}
	return u.Command(lab.Certlatch(t), append(args, more...)...)
}

// answer is the JSON of scan --to or preflight --to.
type answer struct {
	code     int
	Findings []finding
	Upgrade  struct {
		Answer    string
		Questions []struct {
			ID, Status string
			NotSeen    []string
		}
	}
}

func answerIn(t *testing.T, result lab.Result) answer {
	t.Helper()
	a := answer{code: result.Code}
	if err := json.Unmarshal([]byte(result.Stdout), &a); err != nil {
		t.Errorf("%v:\n%s", err, result.Output)
	}
	return a
}

func (a answer) denials() sets.Set[string] {
	denials := sets.New[string]()
	for _, f := range a.Findings {
		if f.Action == "deny" {
			denials.Insert(f.Rule + " " + f.Field)
		}
	}
	return denials
}

// question returns its status, and what it did not see.
func (a answer) question(id string) (status, notSeen string) {
	for _, q := range a.Upgrade.Questions {
		if q.ID == id {
			return q.Status, strings.Join(q.NotSeen, "; ")
		}
	}
	return "", ""
}

// bothAnswer waits for scan to give a status to the question on kubeadm's objects. preflight must deny all that scan does.
func (u upgradable) bothAnswer(t *testing.T, status string, texts ...string) {
	t.Helper()
	var scanned answer
	lab.Eventually(t, lab.Patience, func() error {
		result := u.command(t, "scan", "--output=json").Run(t)
		scanned = answerIn(t, result)
		if got, _ := scanned.question("objects"); got != status {
			return fmt.Errorf("the question is %q, want %q:\n%s", got, status, result.Output)
		}
		result.Expect(t, min(scanned.denials().Len(), 1), texts...)
		return nil
	})
	if onNode := answerIn(t, u.command(t, "preflight", "--output=json").Run(t)); !onNode.denials().IsSuperset(scanned.denials()) || onNode.code != scanned.code {
		t.Errorf("scan denies %v, and preflight %v", scanned.denials(), onNode.denials())
	}
}

func TestTheAnswerForAHealthyClusterIsShort(t *testing.T) {
	mostlyComputes(t)
	u := newUpgradable(t)
	var nine string
	for section, flags := range map[string]string{
		"apiServer": "v profiling audit-log-maxage", "controllerManager": "v profiling terminated-pod-gc-threshold", "scheduler": "v profiling kube-api-burst",
	} {
		nine += section + ": {extraArgs: {" + strings.ReplaceAll(flags, " ", ": '1', ") + ": '1'}}\n"
	}
	for _, text := range []string{goodConfig, goodConfig + nine} {
		lab.Check(t, u.Write("kubeadm", fixture.KubeadmConfig(text)))
		for _, name := range []string{"scan", "preflight"} {
			result := u.command(t, name).Run(t).Expect(t, 0, "not seen", "CoreDNS").Without(t, "allow", "warn", "Webhook", "Policy")
			if !strings.HasPrefix(result.Stdout, "Upgrade from 1.34 to 1.35: no known blocker") || strings.Count(result.Stdout, "\n") > 20 {
				t.Errorf("%s printed:\n%s", name, result.Stdout)
			}
		}
	}
	u.Kubectl(t, "create", "clusterrole", "viewer", "--verb=get,list", "--resource=configmaps,pods,services").Must(t)
	u.Kubectl(t, "create", "serviceaccount", "viewer").Must(t)
	u.Kubectl(t, "create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--serviceaccount=kube-system:viewer").Must(t)
	viewer := u.KubeconfigFor(t, strings.TrimSpace(u.Kubectl(t, "create", "token", "viewer").Must(t).Stdout))
	u.command(t, "scan", "--kubeconfig", viewer).Run(t).Expect(t, 2, "cannot tell", "the Nodes (forbidden)").Without(t, "deny", "  ok ")
	u.command(t, "preflight", "--mounts=/nope").Run(t).Expect(t, 2, "/nope")
}

func TestPreflightDeniesAllThatScanDoes(t *testing.T) {
	mostlyComputes(t)
	u := newUpgradable(t)
	for _, text := range []string{
		badConfig, goodConfig + "apiServer: {extraArgs: {advertise-address: 192.0.2.10}}", goodConfig + "apiServer: {extraArgs: {anonymous-auth: 'false'}}",
		goodConfig + "apiServer: {extraArgs: {audit-policy-file: /srv/audit.yaml}}", goodConfig + "scheduler: {extraArgs: {log-dir: /tmp}}",
	} {
		lab.Check(t, u.Write("kubeadm", fixture.KubeadmConfig(text)))
		u.bothAnswer(t, "ok", `"answer": "blocked"`)
	}
	lab.Check(t, u.Write("kubeadm", fixture.KubeadmConfig("]")))
	u.bothAnswer(t, "blocked", "config-unreadable")

	lab.Check(t, u.Write("kubeadm", fixture.KubeadmConfig(goodConfig)))
	down := fixture.ControlPlaneNode("master03", 3, "v1.34.3")
	down.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	u.SetNode(t, down)
	u.bothAnswer(t, "ok", `"answer": "blocked"`, "server-down")
}

// Its Service does not exist.
const deadWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gone}
webhooks:
- name: gone.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: gone}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
`

const refusingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: strict}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [RESOURCE]}]
  validations: [{expression: "EXEMPT"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: strict}
spec: {policyName: strict, validationActions: [Deny]}
`

func TestWhatAdmissionWouldDoToAnUpgrade(t *testing.T) {
	mostlyWaits(t)
	u := newUpgradable(t)
	versions := func() string {
		return u.Kubectl(t, "get", "configmaps,pods,nodes", "--output=jsonpath={.items[*].metadata.resourceVersion}").Must(t).Stdout
	}
	before := versions()
	apply := func(manifest string) {
		u.KubectlWith(t, []byte(manifest), "apply", "--validate=false", "--filename=-").Must(t)
	}
	policy := func(resource, exempt string) {
		apply(strings.NewReplacer("RESOURCE", resource, "EXEMPT", exempt).Replace(refusingPolicy))
	}

	apply(deadWebhook)
	u.bothAnswer(t, "blocked", "write-refused", "gone.example.com", "kubelet-config")
	apply(deadWebhook + "  failurePolicy: Ignore\n")
	u.bothAnswer(t, "ok")

	for _, test := range []struct{ resource, exempt, names string }{
		{"pods", "'system:nodes' in request.userInfo.groups", "a mirror pod"},
		{"nodes", "request.userInfo.username == 'kubernetes-admin'", "a Node"},
		{"configmaps", "request.namespace == 'kube-system'", "ConfigMap kubeadm-config"},
	} {
		policy(test.resource, "false")
		u.bothAnswer(t, "blocked", "ValidatingAdmissionPolicy strict", test.names)
		policy(test.resource, test.exempt)
		u.bothAnswer(t, "ok")
	}

	// The policy refuses this user, and would let kubeadm through.
	policy("configmaps", "request.userInfo.username == 'kubernetes-admin'")
	u.Kubectl(t, "create", "clusterrole", "operator", "--verb=get,list,create,update,patch", "--resource=*.*").Must(t)
	u.Kubectl(t, "create", "serviceaccount", "operator").Must(t)
	u.Kubectl(t, "create", "clusterrolebinding", "operator", "--clusterrole=operator", "--serviceaccount=kube-system:operator").Must(t)
	operator := u
	operator.Cluster = new(*u.Cluster)
	operator.Kubeconfig = u.KubeconfigFor(t, strings.TrimSpace(u.Kubectl(t, "create", "token", "operator").Must(t).Stdout))
	operator.bothAnswer(t, "not seen", "may not impersonate")
	u.Kubectl(t, "delete", "validatingadmissionpolicybinding", "strict").Must(t)

	// Only webhooks from before v1 can have side effects, so a proxy gives the API server's words for those.
	refusing := u
	refusing.Cluster = new(*u.Cluster)
	refusing.Kubeconfig = throughProxy(t, u.Cluster, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		writeStatus(w, http.StatusBadRequest, metav1.StatusReasonBadRequest, `admission webhook "old.example.com" does not support dry run`)
	})
	refusing.bothAnswer(t, "not seen", "takes no dry runs")
	if after := versions(); after != before {
		t.Errorf("something was stored: the versions were %s, and are %s", before, after)
	}
}

func writeStatus(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(fixture.JSON(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	}))
}

func TestWhatIsOnlyRestartingDoesNotBlock(t *testing.T) {
	mostlyWaits(t)
	u := newUpgradable(t)

	t.Run("a mirror pod that comes back", func(t *testing.T) {
		pod := fixture.Mirrors(1)[0]
		u.Kubectl(t, "delete", "pod", pod.Name, "--force").Must(t)
		var isBack atomic.Bool
		late := frontOf(t, u.Cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			forward.ServeHTTP(w, r)
			if r.Method == http.MethodGet && r.URL.Path == "/api/v1/namespaces/kube-system/pods" && !isBack.Swap(true) {
				u.KubectlWith(t, fixture.JSON(pod), "create", "--filename=-")
			}
		})
		u.command(t, "scan", "--kubeconfig", late).Run(t).Expect(t, 0, "no known blocker").Without(t, "kubeadm-needs")
	})

	t.Run("a Lease is judged by its own duration", func(t *testing.T) {
		renewed := time.Now().Add(-5 * time.Minute).UTC().Format(metav1.RFC3339Micro)
		for seconds, code := range map[int]int{600: 0, 15: 1} {
			lease := fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: kube-controller-manager},"+
				" spec: {leaseDurationSeconds: %d, renewTime: '%s'}}", seconds, renewed)
			u.KubectlWith(t, []byte("---\n"+lease), "apply", "--filename=-").Must(t)
			u.command(t, "scan").Run(t).Expect(t, code)
		}
	})
}
