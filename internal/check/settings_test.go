package check

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/output"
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
		{"a gate", spray + "kube_feature_gates:\n- NodeSwap=true\n- SuspendJob=true", removed("kube_feature_gates:4") + clean},
		{"beside a placeholder", spray + "kube_scheduler_feature_gates:\n- SuspendJob=true\n- '{{ a }}'", removed("kube_scheduler_feature_gates:3") + inPart},
		{"an argument", spray + "kube_kubeadm_apiserver_extra_args:\n  v: 2\n  cloud-provider: external", removed("kube_kubeadm_apiserver_extra_args.cloud-provider:4") + clean},
		{"a subnet", "kube_pods_subnet: 10.0.0.0./16", "deny config-invalid-value kube_pods_subnet:1; " + clean},
		{"a subnet that other variables split", "kube_pods_subnet: 10.0.0.0/25", clean},
		{"one host's own pair", "all: {hosts: {cp1: {kube_etcd_cert_file: node-cp1.pem}}}", clean},
		{"a role's description of a variable", "rke2_version: v1.34.3+rke2r1\nargument_specs: {rke2_kube_apiserver_args: {type: list}}", nothing},

		{"k3s", k3s + "k3s_server:\n  kube-scheduler-arg+: [--port=0]", removed("kube-scheduler-arg+:3") + clean},
		{"k3s's file in a string", k3s + "server_config_yaml: |\n  kube-scheduler-arg:\n  - port=0", removed("kube-scheduler-arg:4") + clean},
		{"k3s's command line", k3s + `extra_server_args: --tls-san {{ vip }} --kube-scheduler-arg "port=0"`, removed("extra_server_args:2") + inPart},
		{"under a condition", k3s + "extra_server_args: -v {% if old %} --kube-scheduler-arg=port=0 {% endif %}", inPart},
		{"the kubelet's argument", k3s + "extra_server_args: --kubelet-arg=address=0.0.0.0", clean},
		{"one that the kubelet has lost", k3s + "kubelet-arg:\n- --cloud_config=/a\n- v=2", removed("kubelet-arg:3") + clean},
		{"with a placeholder for its value", k3s + "rke2_kubelet_arg: ['cloud-config={{ a }}']", removed("rke2_kubelet_arg:2") + inPart},
		{"a logging flag that RKE2 takes itself", k3s + "kubelet-arg: [log-file=/a]", clean},
		{"kube-proxy's gate", k3s + "kube-proxy-arg:\n- feature-gates+=SuspendJob=true\n- v=2", removed("kube-proxy-arg:3") + clean},
		{"a gate that is set back", k3s + "kubelet-arg: [feature-gates=NodeSwap=false, feature-gates=NodeSwap=true]", clean},
		{"a gate that is appended", k3s + "kube-apiserver-arg: [feature-gates+=SuspendJob=true]", removed("kube-apiserver-arg:2") + clean},
		{"a flag as two words", k3s + "extra_server_args: --kube-apiserver-arg --feature-gates=SuspendJob=true", removed("extra_server_args:2") + clean},
		{"an agent's command line", k3s + "extra_agent_args: --kubelet-arg cloud-config=/a", removed("extra_agent_args:2") + clean},
		{"RKE2's old profile", "rke2_version: v1.30.0+rke2r1\nprofile: cis-1.23", removed("profile:2") + clean},
		{"in its time", "rke2_version: v1.29.9+rke2r1\nprofile: cis-1.23", clean},
		{"another product's profile", k3s + "profile: default", nothing},
		{"a name with a port", "tls-san:\n- a,lb:6443\n- b", "warn config-invalid-value tls-san:2; " + clean},
		{"names of all kinds", "tls-san: ['fd00::1', LB_1.example, '*.example.com', '${VIP}:6443']", inPart},
		{"k3s without arguments", "tls-san: [api.example.com]", clean},
		{"k3s has no mounts", k3s + "kube-apiserver-arg: [audit-policy-file=/etc/audit.yaml, etcd-certfile=/node-cp1.pem]", clean},

		{"kind", kindCluster + "nodes: [{image: 'kindest/node:v1.34.0'}]\nruntimeConfig: {resource.k8s.io/v1alpha2: 'true'}", removed("runtimeConfig.resource.k8s.io/v1alpha2:4") + clean},
		{"another product's gates", "kind: KubeletConfiguration\nkube_version: 1.34.3\nfeatureGates: {SuspendJob: true}", nothing},
		{"a chart's values", "controlPlane:\n  clusterConfiguration:\n    " + badSAN, "deny config-invalid-value apiServer.certSANs:3; " + clean},
		{"a chart's own keys", "clusterConfiguration: {clusterName: a, replicas: 3, apiServer: {extraArgs: {v: 2}}}", clean},
		{"a signer whose keys a tool may empty", "a: {kind: ClusterConfiguration, apiServer: {extraArgs: {service-account-signing-endpoint: /a}}}", clean},
	})
}

func TestWhereTheReleaseComesFrom(t *testing.T) {
	const gates, gate = "kube_feature_gates: [SuspendJob=true]\n", "kube_feature_gates:1"
	const controlPlane = "apiVersion: controlplane.cluster.x-k8s.io/v1beta1\nkind: KubeadmControlPlane\nspec: {version: v1.25.3}\n"
	const ofRKE2 = "spec: {version: %s, config: {kube-apiserver-arg: [cloud-provider=external]}}\n"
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
		"a number":             {map[string]string{"a.yml": gates + "kube_version: 1.25"}, "1.34", clean},
		"a chart's values":     {map[string]string{"a.yml": "kubernetesVersion: v1.25.3\nclusterConfiguration:\n  " + goneGate}, "1.34", clean},
		"nested in those":      {map[string]string{"a.yml": "kubernetes: {version: v1.25.3}\nclusterConfiguration:\n  " + goneGate}, "1.34", clean},
		"the control plane's":  {map[string]string{"a.yml": controlPlane + "---\n" + gates}, "1.34", "2 judged, 0 skipped"},
		"each object's own": {map[string]string{"a.yml": fmt.Sprintf(ofRKE2+"---\n"+ofRKE2, "v1.32.3+rke2r1", "v1.33.0+rke2r1")}, "1.34",
			removed("kube-apiserver-arg:3") + "2 judged, 0 skipped"},
		"a patch for another": {map[string]string{"a.yml": kindCluster + oldPatch}, "1.34", "unread patch; " + clean},
		"no release":          {nil, "newest", "error: --release: newest is not a release of Kubernetes; write it like 1.34"},
	} {
		if got := summary(t, Check{Paths: []string{folderOf(t, e.contents)}, Release: e.release}); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func TestAFileThatIsNamedHasItsInventorysRelease(t *testing.T) {
	t.Chdir(folderOf(t, map[string]string{
		"group_vars/a.yml": "kube_feature_gates: [SuspendJob=true]", "group_vars/b.yml": "kube_version: 1.25.6",
		"group_vars/c.yml": "kube_pods_subnet: wrong",
	}))
	if got := summary(t, Check{Paths: []string{"group_vars/a.yml"}, Release: "1.34"}); got != clean {
		t.Error(got)
	}
}

func TestTheTargetOfAnUpgrade(t *testing.T) {
	inventory := map[string]string{
		"group_vars/a.yml": "kube_version: 1.32.3\nkube_feature_gates: []", "group_vars/b.yml": "kube_pods_subnet: 10.0.0.0/16",
	}
	file := func(apiVersion, release string) map[string]string {
		return map[string]string{"a.yaml": strings.Replace(head, "v1beta4", apiVersion, 1) + "kubernetesVersion: " + release}
	}
	const skips, two = "deny versions-apart --to:1; ", "2 judged, 0 skipped"
	for name, e := range map[string]struct {
		contents map[string]string
		to, want string
	}{
		"the next minor":               {inventory, "1.33", two},
		"a minor is skipped":           {inventory, "1.34", skips + two},
		"only the target is known":     {map[string]string{"a.yml": "tls-san: [lb]"}, "1.34", clean},
		"an API version that goes":     {file("v1beta2", "v1.22.4"), "1.34", "deny config-unreadable apiVersion:1; " + skips + clean},
		"one that goes next":           {file("v1beta2", "v1.26.4"), "1.27", "deny config-unreadable apiVersion:1; " + clean},
		"one that stays":               {file("v1beta2", "v1.22.4"), "1.23", clean},
		"one that comes":               {file("v1beta4", "v1.30.0"), "", "warn config-unreadable apiVersion:1; " + clean},
		"one that the target brings":   {file("v1beta4", "v1.30.0"), "1.31", clean},
		"one that kubeadm 1.31 stored": {map[string]string{"a.yaml": embedded(head + "kubernetesVersion: v1.30.0")}, "", clean},
	} {
		if got := summary(t, Check{Paths: []string{folderOf(t, e.contents)}, To: e.to}); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func TestAServersFileIsComparedWithTheNodes(t *testing.T) {
	node := fixture.ControlPlaneNode("pear1", 1, "v1.34.3+k3s1")
	node.Annotations = map[string]string{"k3s.io/node-args": `["server","--cluster-cidr","10.50.0.0/16"]`}
	nodes := folderOf(t, map[string]string{"nodes.json": string(fixture.JSON(node))}) + "/nodes.json"
	const joins, differs = "server: https://192.0.2.1:6443\n", "warn server-settings-differ "
	for name, e := range map[string]struct {
		contents map[string]string
		want     string
	}{
		"the same range":        {map[string]string{"config.yaml": joins + "cluster-cidr: 10.50.0.0/16"}, clean},
		"another range":         {map[string]string{"config.yaml": joins + "cluster-cidr: 10.60.0.0/16"}, differs + "cluster-cidr:2; " + clean},
		"the default, spelt":    {map[string]string{"a.yaml": "service-cidr: 10.43.0.0/16"}, clean},
		"another backend":       {map[string]string{"a.yaml": joins + "flannel-backend: none"}, differs + "flannel-backend:2; " + clean},
		"on a command line":     {map[string]string{"a.yaml": "extra_server_args: --secrets-encryption"}, differs + "extra_server_args:1; " + clean},
		"a range is left out":   {map[string]string{"config.yaml": joins + "tls-san: [lb]"}, differs + "cluster-cidr:1; " + clean},
		"a drop-in may have it": {map[string]string{"config.yaml": joins + "tls-san: [lb]", "config.yaml.d/a": ""}, clean},
		"an agent needs none":   {map[string]string{"config.yaml": joins + "kubelet-arg: [v=2]"}, clean},
		"a placeholder":         {map[string]string{"config.yaml": joins + "cluster-cidr: ${PODS}"}, inPart},
	} {
		if got := summary(t, Check{Paths: []string{folderOf(t, e.contents)}, Clusters: []string{nodes}}); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func TestNothingUnderAConditionIsDenied(t *testing.T) {
	const k3s, gone = "k3s_version: v1.34.3+k3s1\n", "kube-scheduler-arg: [port=0]\n"
	requireSummaries(t, "a.yaml", []example{
		{"directives in comments", k3s + "#{% if old %}\n" + gone + "#{% endif %}\n", inPart},
		{"after such a block", k3s + "#{% if old %}\na: b\n#{% endif %}\n" + gone, removed("kube-scheduler-arg:5") + clean},
		{"directives that continue a value", k3s + "kubelet-arg:\n- v=2\n  {% if old %}\n- cloud-config=/a\n  {% endif %}\n", inPart},
		{"under an else", k3s + "{% if a %}\n{% else %}\n" + gone + "{% endif %}\n", "template; " + skipped},
		{"in a loop", k3s + "{% for a in b %}\n" + gone + "{% endfor %}\n", removed("kube-scheduler-arg:3") + inPart},
		{"Ansible's when", "- when: old\n  set_fact: {kube_pods_subnet: wrong}\n", "conditional; " + skipped},
		{"the task after it", "- when: old\n- set_fact: {kube_pods_subnet: wrong}\n", "deny config-invalid-value kube_pods_subnet:2; " + clean},
		{"a whole configuration", "- when: first\n" + block("  content:", head+badSAN), "warn config-invalid-value apiServer.certSANs:5; " + clean},
	})
}

func TestAFindingQuotesOnlyWhatTheFileHas(t *testing.T) {
	const inventory = "kube_version: 1.32.3\nkube_etcd_cert_file: node-cp1.pem\nkube_etcd_key_file: node-cp1-key.pem\n" +
		"kube_feature_gates: [SuspendJob=true]\nkube_kubeadm_apiserver_extra_args: {node-monitor-period: 5s, '{{ a }}': b}"
	run := Check{Paths: []string{"-"}, Stdin: strings.NewReader(inventory), Policy: rules.DefaultPolicy(), To: "1.34"}
	var printed strings.Builder
	if err := output.Text(&printed, *fixture.Must(run.Run())); err != nil {
		t.Fatal(err)
	}
	derived := regexp.MustCompile(`extraArgs|feature-gates|etcd\.external|certFile|keyFile|/etc/ssl|v1\.32\.0`)
	if derived.MatchString(printed.String()) || !strings.Contains(printed.String(), "3 denied, 1 warned") {
		t.Error(printed.String())
	}

	run.Stdin, run.KeepFields = strings.NewReader(inventory), true
	first := fixture.Must(run.Run()).Parts[0].Results[0]
	if first.Field != "etcd.external.certFile" || !strings.Contains(first.Problem, "kube_etcd_cert_file") {
		t.Errorf("for JSON: %s: %s", first.Field, first.Problem)
	}
}

func TestOnlyTheLiteralValuesOfATemplateCount(t *testing.T) {
	const open = head + "clusterName: {{ name }}\n"
	requireSummaries(t, "a.j2", []example{
		{"outside a condition", open + "{% if a %}\nb: c\n{% endif %}\n" + goneGate, removed("scheduler.extraArgs.feature-gates:7") + inPart},
		{"with old line ends", strings.ReplaceAll(open+"{% set a %}\n"+goneGate, "\n", "\r"), removed("scheduler.extraArgs.feature-gates:5") + inPart},
		{"under one", open + "{% if old %}\n" + goneGate + "{% endif %}\n", inPart},
		{"all under one", "{{- if .Values.a }}\n" + open + goneGate + "{{- end }}\n", "warn argument-removed scheduler.extraArgs.feature-gates:5; " + inPart},
		{"a list from a loop", open + "etcd:\n  external:\n    endpoints:\n{% for a in b %}\n    - {{ a }}\n{% endfor %}\n", inPart},
		{"half a pair", open + "etcd:\n  external:\n    keyFile: /a.key\n    {{ more }}\n", inPart},
		{"nothing literal", head + "{{ all }}", "template; " + skipped},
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
		head + "apiServer:\n\tcertSANs: [a]\n":                                                   "line 4: it is indented with a tab",
		"a: b\n---\n" + head + "clusterName:\u00a0a\ndns: {}\n":                                  "line 5: it has a no-break space",
		"```yaml\n" + head + "```\n":                                                             "line 1: it is the fence of a Markdown block",
		head + "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n":                   "the kind in line 2 is followed by another",
		kindCluster + "kubeadmConfigPatches:\n" + block("-", "kind: InitConfiguration\na: b: c"): "line 6",
		kindCluster + "kubeadmConfigPatches: ['kind: Cluster']":                                  "the patch in line 3",
		"kubelet-arg:\n- a\n b: c\n":                                                             "not valid YAML",
		" " + head:                                                                               "its first line must not be indented",
		strings.Replace(head, "Configuration", "Config", 1):                                      "kubeadm has no such kind",
		strings.Replace(head, "k8s", "k8", 1):                                                    "kubeadm's API group is",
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
