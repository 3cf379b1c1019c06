package check

import (
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/test/fixture"
)

// SuspendJob went in 1.26.
const (
	goneGate    = "scheduler: {extraArgs: [{name: feature-gates, value: SuspendJob=true}]}\n"
	kindCluster = "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n"
)

func removed(field string) string { return "deny argument-removed " + field + "; " }

func TestAnInstallersSettingsAreJudgedWhereTheyStand(t *testing.T) {
	const spray, k3s = "kube_version: 1.34.3\n", "k3s_version: v1.34.3+k3s1\n"
	requireSummaries(t, "a.yaml", []example{
		{"a gate", spray + "kube_feature_gates:\n- NodeSwap=true\n- SuspendJob=true", removed("apiServer.extraArgs.feature-gates:4") + clean},
		{"beside a placeholder", spray + "kube_scheduler_feature_gates:\n- SuspendJob=true\n- '{{ a }}'", removed("scheduler.extraArgs.feature-gates:3") + inPart},
		{"an argument", spray + "kube_kubeadm_apiserver_extra_args:\n  v: 2\n  cloud-provider: external", removed("apiServer.extraArgs.cloud-provider:4") + clean},
		{"a subnet", "kube_pods_subnet: 10.0.0.0./16", "deny config-invalid-value networking.podSubnet:1; " + clean},
		{"a subnet that other variables split", "kube_pods_subnet: 10.0.0.0/25", clean},
		{"one host's own pair", "all: {hosts: {cp1: {kube_etcd_cert_file: node-cp1.pem}}}", clean},
		{"a role's description of a variable", "rke2_version: v1.34.3+rke2r1\nargument_specs: {rke2_kube_apiserver_args: {type: list}}", nothing},

		{"k3s", k3s + "k3s_server:\n  kube-scheduler-arg+: [--port=0]", removed("scheduler.extraArgs.port:3") + clean},
		{"k3s's file in a string", k3s + "server_config_yaml: |\n  kube-scheduler-arg:\n  - port=0", removed("scheduler.extraArgs.port:4") + clean},
		{"k3s's command line", k3s + `extra_server_args: --tls-san {{ vip }} --kube-scheduler-arg "port=0"`, removed("scheduler.extraArgs.port:2") + clean},
		{"under a condition", k3s + "extra_server_args: -v {% if old %} --kube-scheduler-arg=port=0 {% endif %}", clean},
		{"the kubelet's argument", k3s + "extra_server_args: --kubelet-arg=address=0.0.0.0", clean},
		{"k3s without arguments", "tls-san: [api.example.com]", clean},
		{"k3s has no mounts", k3s + "kube-apiserver-arg: [audit-policy-file=/etc/audit.yaml, etcd-certfile=/node-cp1.pem]", clean},

		{"kind", kindCluster + "nodes: [{image: 'kindest/node:v1.34.0'}]\nruntimeConfig: {resource.k8s.io/v1alpha2: 'true'}", removed("apiServer.extraArgs.runtime-config:4") + clean},
		{"another product's gates", "kind: KubeletConfiguration\nkube_version: 1.34.3\nfeatureGates: {SuspendJob: true}", nothing},
		{"a chart's values", "controlPlane:\n  clusterConfiguration:\n    " + badSAN, "deny config-invalid-value apiServer.certSANs:3; " + clean},
		{"a chart's own keys", "clusterConfiguration: {clusterName: a, replicas: 3, apiServer: {extraArgs: {v: 2}}}", clean},
		{"a signer whose keys a tool may empty", "a: {kind: ClusterConfiguration, apiServer: {extraArgs: {service-account-signing-endpoint: /a}}}", clean},
	})
}

func TestWhereTheReleaseComesFrom(t *testing.T) {
	const gates, gate = "kube_feature_gates: [SuspendJob=true]\n", "apiServer.extraArgs.feature-gates:1"
	const oldPatch = "kubeadmConfigPatches: ['{apiVersion: kubeadm.k8s.io/v1beta2, kind: ClusterConfiguration}']"
	for name, e := range map[string]struct {
		contents      map[string]string
		release, want string
	}{
		"nowhere":              {map[string]string{"a.yml": gates}, "", clean},
		"the flag":             {map[string]string{"a.yml": gates}, "1.26", removed(gate) + clean},
		"the file comes first": {map[string]string{"a.yml": gates + "kube_version: v1.25.6"}, "1.34", clean},
		"the inventory":        {map[string]string{"a/group_vars/all/a.yml": gates, "a/group_vars/b.yml": "kube_version: 1.34.3"}, "", removed(gate) + clean},
		"another inventory":    {map[string]string{"a/group_vars/a.yml": gates, "b/group_vars/b.yml": "kube_version: 1.34.3"}, "", clean},
		"two in an inventory":  {map[string]string{"group_vars/a.yml": gates, "group_vars/b.yml": "kube_version: 1.34.3", "group_vars/c.yml": "kube_version: 1.25.6"}, "", clean},
		"a patch for another":  {map[string]string{"a.yml": kindCluster + oldPatch}, "1.34", "has a patch in an API version that 1.34 does not read.; " + clean},
		"no release":           {nil, "newest", "error: --release: newest is not a release of Kubernetes; write it like 1.34"},
	} {
		if got := summary(t, Check{Paths: []string{folderOf(t, e.contents)}, Release: e.release}); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func TestOnlyTheLiteralValuesOfATemplateCount(t *testing.T) {
	const open = head + "clusterName: {{ name }}\n"
	requireSummaries(t, "a.j2", []example{
		{"outside a condition", open + "{% if a %}\nb: c\n{% endif %}\n" + goneGate, removed("scheduler.extraArgs.feature-gates:7") + inPart},
		{"with old line ends", strings.ReplaceAll(open+"{% set a %}\n"+goneGate, "\n", "\r"), removed("scheduler.extraArgs.feature-gates:5") + inPart},
		{"under one", open + "{% if old %}\n" + goneGate + "{% endif %}\n", inPart},
		{"all under one", "{{- if .Values.a }}\n" + open + goneGate + "{{- end }}\n", removed("scheduler.extraArgs.feature-gates:5") + inPart},
		{"a list from a loop", open + "etcd:\n  external:\n    endpoints:\n{% for a in b %}\n    - {{ a }}\n{% endfor %}\n", inPart},
		{"half a pair", open + "etcd:\n  external:\n    keyFile: /a.key\n    {{ more }}\n", inPart},
		{"nothing literal", head + "{{ all }}", "is a template.; " + skipped},
	})
}

func TestWhatIsLeftOfAJudgedFileIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		head + "kubernetesVersion: v1.34.3\nclusterName: ${NAME}":    "has a placeholder in clusterName.",
		head + "kubernetesVersion: v1.34.3\nclusterName: {{ name }}": "only the literal values",
		head + "scheduler: {extraArgs: [{name: v, value: '2'}]}":     "names no release",
		strings.Replace(head, "v1beta4", "v1beta2", 1):               "names no release",
	} {
		left := fixture.Must(Check{Paths: []string{"-"}, Stdin: strings.NewReader(content), Policy: rules.DefaultPolicy()}.Run()).NotChecked
		if len(left) != 1 || !strings.Contains(left[0].Reason, want) {
			t.Errorf("%s: want %q, got %+v", content, want, left)
		}
	}
}

func TestASlipIsNamedWithItsLine(t *testing.T) {
	for content, want := range map[string]string{
		head + "apiServer:\n\tcertSANs: [a]\n":                                 "line 4: it is indented with a tab",
		"a: b\n---\n" + head + "clusterName:\u00a0a\ndns: {}\n":                "line 5: it has a no-break space",
		"```yaml\n" + head + "```\n":                                           "line 1: it is the fence of a Markdown block",
		head + "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n": "the kind in line 2 is followed by another",
		" " + head: "its first line must not be indented",
		strings.Replace(head, "Configuration", "Config", 1): "kubeadm has no such kind",
		strings.Replace(head, "k8s", "k8", 1):               "kubeadm's API group is",
	} {
		if got := summaryOf(t, "a.yaml", content); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%q: want %q, got %s", content, want, got)
		}
	}
}

func TestAnExcludedPathIsLeftOutEvenIfItIsNamed(t *testing.T) {
	t.Chdir(folderOf(t, map[string]string{"a.yaml": head, "b/vendor/c/d.yaml": head + badSAN, "e.j2": head + badSAN, "f/g/h.yaml": head + badSAN}))
	for _, paths := range [][]string{{"."}, {"a.yaml", "b/vendor/c/d.yaml", "e.j2", "./f"}} {
		if got := summary(t, Check{Paths: paths, Exclude: files.Exclusions{"vendor/", "*.j2", "./f/g"}}); got != clean {
			t.Errorf("%s: %s", paths, got)
		}
	}
	if got := summary(t, Check{Exclude: files.Exclusions{"["}}); !strings.Contains(got, "is not a pattern") {
		t.Error(got)
	}
}
