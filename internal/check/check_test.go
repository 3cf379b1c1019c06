package check

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

const (
	head      = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kubeadm-config, namespace: kube-system}\n"
	badSAN    = "apiServer: {certSANs: ['lb:6443']}\n"

	clean   = "1 judged, 0 skipped"
	inPart  = "1 judged (1 only in part, because of placeholders), 0 skipped"
	skipped = "0 judged, 1 skipped"
	nothing = "0 judged, 0 skipped"
)

func folderOf(t *testing.T, contents map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return root
}

// TestWhatIsLeftOfAJudgedFileIsNamed covers these.
var aboutAPart = regexp.MustCompile(`has a placeholder in|only the literal values|names no release`)

// reasons has a short name for each reason why a file is skipped, by a word that only that reason has.
var reasons = map[string]string{
	"template": "template", "script": "inside text", "JSON patch": "JSON patch", "kube-system": "other namespace",
	"deeply": "too deep", "drops": "dropped", "of the type": "other form", "a condition": "conditional",
	"kind cluster": "plain kind", "API version": "unread patch", "40000 values": "too many values", "2 MiB": "too large",
}

func reasonIn(entry rule.NotChecked) string {
	reason := strings.TrimPrefix(entry.Reason, entry.Subject+" ")
	for word, name := range reasons {
		if strings.Contains(reason, word) {
			return name
		}
	}
	return reason
}

// summary has each result as "action rule field:line", each reason for a skip, and the tally.
func summary(t *testing.T, c Check) string {
	t.Helper()
	if c.Policy.Mode == "" {
		c.Policy = rules.DefaultPolicy()
	}
	c.AllowEmpty = true
	outcome, err := c.Run()
	if err != nil {
		return "error: " + err.Error()
	}
	var parts []string
	for _, part := range outcome.Parts {
		for _, result := range part.Results {
			parts = append(parts, fmt.Sprintf("%s %s %s:%d", result.Action, result.Rule, result.Field, part.LineOf(result)))
		}
	}
	for _, entry := range outcome.NotChecked {
		if !aboutAPart.MatchString(entry.Reason) {
			parts = append(parts, reasonIn(entry))
		}
	}
	return strings.Join(append(parts, outcome.Tally), "; ")
}

func summaryOf(t *testing.T, name, content string) string {
	t.Helper()
	return summary(t, Check{Paths: []string{folderOf(t, map[string]string{name: content})}})
}

func block(key, text string) string {
	return key + " |\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}

func embedded(text string) string {
	return configMap + "data:\n" + block("  ClusterConfiguration:", text)
}

func TestTheFilesThatRepositoriesHave(t *testing.T) {
	want := map[string]string{
		"envsubst.yaml": inPart, "jinja-quoted.yaml": inPart, "playbook.yaml": inPart, "group-vars.yaml": inPart,
		"variable-line.yaml": inPart, "role.yaml.j2": inPart, "terraform.yaml.tpl": inPart, "markers.yaml.tpl": inPart, "helm.yaml": inPart,
		"capi.yaml":    "deny config-invalid-value apiServer.certSANs:17; " + clean,
		"kind.yaml":    "deny config-invalid-value apiServer.certSANs:9; " + clean,
		"kubeadm.conf": "deny etcd-cert-node-specific etcd.external.certFile:10; deny etcd-cert-node-specific etcd.external.keyFile:11; " + clean,
	}
	for name, want := range want {
		content := string(fixture.Must(os.ReadFile("testdata/" + name)))
		windows := strings.ReplaceAll(content, "\n", "\r\n")
		for form, content := range map[string]string{
			"UTF-8":    content,
			"UTF-16LE": fixture.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
			"UTF-16BE": fixture.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)),
		} {
			if got := summaryOf(t, name, content); got != want {
				t.Errorf("%s in %s:\n got %s\nwant %s", name, form, got, want)
			}
		}

		// By name it is the same.
		outcome, err := Check{Paths: []string{"testdata/" + name}, Policy: rules.DefaultPolicy()}.Run()
		if err != nil || !strings.HasSuffix(want, outcome.Tally) {
			t.Errorf("%s by name: %+v, %v", name, outcome, err)
		}
	}
}

type example struct{ name, content, want string }

func requireSummaries(t *testing.T, file string, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got := summaryOf(t, file, e.content); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestAPlaceholderIsUnknownAndTheRestIsJudged(t *testing.T) {
	const audit = "apiServer:\n  extraArgs: [{name: audit-policy-file, value: /etc/audit/policy.yaml}]\n"
	requireSummaries(t, "a.yaml", []example{
		{"beside a fault", head + "apiServer:\n  certSANs:\n  - ${VIP}\n  - lb:6443\n", "deny config-invalid-value apiServer.certSANs:6; " + inPart},
		{"in the embedded text", embedded(head + "controlPlaneEndpoint: ${VIP}:6443"), inPart},
		{"that breaks the embedded text", embedded(head + "kubernetesVersion: {{ release }}\n" + badSAN), "deny config-invalid-value apiServer.certSANs:9; " + inPart},
		{"for the embedded text", embedded("${CONFIG}"), "template; " + skipped},
		{"for the namespace", strings.Replace(embedded(head+badSAN), "kube-system", "'${NS}'", 1), "deny config-invalid-value apiServer.certSANs:8; " + clean},
		{"for the API version", "apiVersion: '{{ api }}'\nkind: ClusterConfiguration\n" + badSAN, "deny config-invalid-value apiServer.certSANs:3; " + inPart},
		{"around the API group", "a:\n  apiVersion: '{% if a %}kubeadm.k8s.io/v1beta3{% endif %}'\n  kind: ClusterConfiguration\n", inPart},
		{"for a list", head + "apiServer: {extraArgs: '{{ args }}'}\n", inPart},
		{"for a boolean", head + "apiServer: {extraVolumes: [{name: a, readOnly: '${RO}'}]}\n", inPart},
		{"for a key", head + "${MORE}: a\n", inPart},
		{"under a misspelt key", head + "kubernetesVersoin: ${RELEASE}\n", "warn config-ignored-field kubernetesVersoin:3; " + inPart},
		{"in arguments of the wrong form", head + "apiServer: {extraArgs: {v: '${V}'}}\n", "deny config-unreadable apiServer.extraArgs:3; " + inPart},
		{"in a node's path", strings.ReplaceAll(fixture.Kubespray("master03"), "master03", "${HOST}"), inPart},
		{"in a mount", head + audit + "  extraVolumes: [{name: a, hostPath: /a, mountPath: '${DIR}'}]\n", inPart},
		{"far from a missing mount", head + audit + "clusterName: ${NAME}\n", "warn file-not-mounted apiServer.extraArgs.audit-policy-file:4; " + inPart},
		{"for a Secret's pair", "kind: Secret\nmetadata: {name: k3s-serving}\nstringData: {tls.crt: '${CERT}'}\n", "template; " + skipped},
		{"for a Secret's name", "kind: Secret\nmetadata: {name: k3s-serving, annotations: {listener.cattle.io/cn-a: '${VIP}'}}\n", inPart},
	})
}

func TestAStoredSANKeepsItsWarning(t *testing.T) {
	warning := rules.DefaultPolicy()
	warning.Rules = map[string]rule.Level{"config-invalid-value": rule.Warn}
	stored := []string{"testdata/stored-placeholder.yaml"}
	if got := summary(t, Check{Paths: stored, Policy: warning}); got != "warn config-invalid-value apiServer.certSANs:11; "+inPart {
		t.Error(got)
	}
	if got := summary(t, Check{Paths: stored}); strings.Contains(got, "deny") {
		t.Error(got)
	}
	bare := folderOf(t, map[string]string{"a.yaml": head + "apiServer: {certSANs: ['{{ vip }}']}"})
	if got := summary(t, Check{Paths: []string{bare}, Policy: warning}); got != inPart {
		t.Error("in a file of kubeadm's it is a template's:", got)
	}
}

func TestAPatchIsJudgedOnWhatItSets(t *testing.T) {
	const labelled = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kubeadm-config, labels: {a: b}}\n"
	kind := func(patch string) string {
		return "kind: Cluster\nnodes:\n- kubeadmConfigPatches:\n" + block("  -", "kind: ClusterConfiguration\n"+patch)
	}
	const missing = "deny config-unreadable ClusterConfiguration:1; " + clean
	requireSummaries(t, "a.yaml", []example{
		{"a label", labelled, clean},
		{"a label on a Secret", "kind: Secret\nmetadata: {name: rke2-serving, labels: {a: b}}\n", clean},
		{"a name on a Secret", "kind: Secret\nmetadata: {name: rke2-serving, annotations: {listener.cattle.io/cn-a: 'https://a'}}\n", "deny serving-san-invalid metadata.annotations:2; " + clean},
		{"another key", configMap + "data: {owner: platform}\n", clean},
		{"immutable", labelled + "immutable: true\n", "deny config-removed immutable:4; " + clean},
		{"no patch, as it came from a cluster", strings.Replace(labelled, "labels:", "uid: a, labels:", 1), missing},
		{"no patch, as it sets nothing", configMap, missing},
		{"no patch, but a misspelt key", configMap + "data:\n" + block("  Cluster:", head), missing},
		{"arguments as a map", kind("apiServer: {extraArgs: {audit-policy-file: /etc/a.yaml}, timeoutForControlPlane: 5m}"), clean},
		{"arguments as a list", kind("apiServer: {extraArgs: [{name: v, value: '2'}]}\nkubernetesVersion: v1.24.0"), clean},
		{"an argument taken away", kind("apiServer: {extraArgs: {v: null}}"), clean},
		{"an unquoted argument", kind("apiServer:\n  extraArgs:\n    v: 2"), "deny config-unreadable apiServer.extraArgs.v:8; " + clean},
		{"the wrong form for its version", kind("apiVersion: kubeadm.k8s.io/v1beta4\napiServer: {extraArgs: {v: '2'}}"), "deny config-unreadable apiServer.extraArgs:7; " + clean},
		{"one taken away in a named version", kind("apiVersion: kubeadm.k8s.io/v1beta3\nkubernetesVersion: v1.34.0\napiServer: {extraArgs: {cloud-provider: null}}"), clean},
		{"an item that is deleted", kind("apiServer:\n  extraArgs:\n  - {name: v, $patch: delete}\n  - {name: a, value: 2}"), "deny config-unreadable apiServer.extraArgs.a:9; " + clean},
		{"a list that is replaced", kind("apiServer: {extraArgs: [{$patch: replace}]}"), clean},
		{"a section that is deleted", head + "apiServer: {$patch: delete, certSANs: ['lb:6443']}", clean},
		{"a cloud whose gates may be elsewhere", kind("kubernetesVersion: v1.29.0\napiServer: {extraArgs: {cloud-provider: gce}}"), clean},
		{"a cloud that no gate brings back", kind("kubernetesVersion: v1.29.0\napiServer: {extraArgs: {cloud-provider: aws}}"), removed("apiServer.extraArgs.cloud-provider:7") + clean},
		{"half a pair", kind("etcd: {external: {keyFile: /a.key}}"), clean},
		{"a JSON patch", "kubeadmConfigPatchesJSON6902: [{kind: ClusterConfiguration, patch: '[]'}]", "JSON patch; " + skipped},
	})
}

func TestWhatAFileLeavesOpenIsNoChange(t *testing.T) {
	stored := head + `controlPlaneEndpoint: api.example.com
networking: {podSubnet: 10.244.0.0/16}
apiServer: {extraArgs: [{name: encryption-provider-config, value: /etc/kubernetes/pki/e.yaml}]}`
	const plane = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nspec: {version: v1.34.3, machineTemplate: {}, kubeadmConfigSpec: {clusterConfiguration: {}}}"
	for _, e := range []example{
		{"a label", "kind: ConfigMap\nmetadata: {name: kubeadm-config, labels: {a: b}}\n", clean},
		{"placeholders", head + "controlPlaneEndpoint: $VIP\nnetworking: $NETWORKS\napiServer: {extraArgs: $ARGS}", inPart},
		{"a patch", "a: {kind: ClusterConfiguration, clusterName: b}", clean},
		{"a patch that changes something", "a: {kind: ClusterConfiguration, controlPlaneEndpoint: b}", "warn api-endpoint-changed controlPlaneEndpoint:1; " + clean},
		{"Cluster API", plane, "deny encryption-dropped apiServer.extraArgs.encryption-provider-config:3; " + clean},
	} {
		root := folderOf(t, map[string]string{"new.yaml": e.content, "old.yaml": stored})
		if got := summary(t, Check{Paths: []string{root + "/new.yaml"}, Old: root + "/old.yaml"}); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestAnUnknownCertificatesDirIsNoChange(t *testing.T) {
	for content, want := range map[string]string{
		head + "certificatesDir: ${DIR}":                                inPart,
		"a: {kind: ClusterConfiguration, etcd: {local: {imageTag: a}}}": clean,
		head + "certificatesDir: /etc/kubernetes/pki":                   "warn etcd-trust-changed etcd.local:1; " + clean,
	} {
		root := folderOf(t, map[string]string{"new.yaml": content, "old.yaml": head + "certificatesDir: /etc/kubernetes/ssl"})
		if got := summary(t, Check{Paths: []string{root + "/new.yaml"}, Old: root + "/old.yaml"}); got != want {
			t.Errorf("%s:\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestEveryKindOfClusterAPI(t *testing.T) {
	for kind, spec := range map[string]string{
		"controlplane KubeadmControlPlane":         "{version: v1.29.0, machineTemplate: {}, kubeadmConfigSpec: {%s}}",
		"controlplane KubeadmControlPlaneTemplate": "{template: {spec: {kubeadmConfigSpec: {%s}}}}",
		"bootstrap KubeadmConfig":                  "{%s}",
		"bootstrap KubeadmConfigTemplate":          "{template: {spec: {%s}}}",
	} {
		for version, args := range map[string]string{"v1beta1": "{v: '2'}", "v1beta2": "[{name: v, value: '2'}]"} {
			group, kind, _ := strings.Cut(kind, " ")
			object := func(name string) string {
				config := "clusterConfiguration: {certificateValidityPeriodDays: 90, apiServer: {extraArgs: " + args + ",\n  certSANs: ['" + name + "']}}"
				return fmt.Sprintf("apiVersion: %s.cluster.x-k8s.io/%s\nkind: %s\nspec: "+spec+"\n", group, version, kind, config)
			}
			requireSummaries(t, "a.yaml", []example{
				{kind + " " + version, object("lb") + "---\n" + object("lb:6443"), "deny config-invalid-value apiServer.certSANs:9; 2 judged, 0 skipped"},
			})
		}
	}
}

func TestAClusterAPIObjectCarriesItsOverride(t *testing.T) {
	denied := fixture.Must(Check{Paths: []string{"testdata/capi.yaml"}, Policy: rules.DefaultPolicy()}.Run()).Parts[0].Results[0]
	annotation := fmt.Sprintf("metadata:\n  annotations: {%s: %s}", rules.OverrideAnnotation, denied.Override)
	annotated := strings.Replace(string(fixture.Must(os.ReadFile("testdata/capi.yaml"))), "metadata:", annotation, 1)
	if got := summaryOf(t, "a.yaml", annotated); !strings.HasPrefix(got, "warn config-invalid-value") {
		t.Error(got)
	}
}

func TestWhatCannotBeJudgedIsNamed(t *testing.T) {
	const inside = "inside text; " + skipped
	script := "#!/bin/sh\ncat > a <<EOF\n" + head + badSAN + "EOF\n"
	for name, e := range map[string]example{
		"init.sh":       {content: script, want: inside},
		"README.md":     {content: "# Setup\n\nSave this:\n\n```yaml\n" + head + "```\n", want: inside},
		"notes.txt":     {content: "[a]\n" + head, want: inside},
		"main.tf":       {content: "locals {\n  a = yamlencode({\n    kind = \"ClusterConfiguration\"\n  })\n}\n", want: inside},
		"task.yaml":     {content: block("- shell:", script), want: inside},
		"class.yaml":    {content: "- {op: add, path: /spec/clusterConfiguration/apiServer, value: {}}", want: "JSON patch; " + skipped},
		"chart.yaml":    {content: "{{ if .a }}\n- path: /spec/clusterConfiguration/apiServer", want: "template; " + skipped},
		"staging.yaml":  {content: strings.Replace(embedded(head), "kube-system", "staging", 1), want: "other namespace; " + skipped},
		"deep.yaml":     {content: "a: " + strings.Repeat("[", 99) + "kubeadm-config" + strings.Repeat("]", 99), want: "too deep; " + skipped},
		"hosts.ini":     {content: "[all:vars]\nkube_pods_subnet=10.0.0.0/16\n", want: inside},
		"Makefile":      {content: "up:\n\tk3s server --kubelet-arg v=2\n", want: inside},
		"args.yaml":     {content: "- --tls-san\n- lb\n", want: inside},
		"options.yaml":  {content: "options: {--tls-san: lb}", want: inside},
		"dotted.yaml":   {content: "server.tls-san: lb", want: inside},
		"cis.env":       {content: "RKE2_CIS_PROFILE=cis-1.23\n", want: inside},
		"values.yaml":   {content: block("clusterConfiguration:", badSAN), want: inside},
		"passed.yaml":   {content: "clusterConfiguration: '{{ config }}'", want: "template; " + skipped},
		"ended.yaml":    {content: "a: b\n...\ntls-san: [lb]\n", want: "dropped; " + skipped},
		"repeated.yaml": {content: "k3s: {tls-san: [lb]}\nk3s: {}\n", want: "dropped; " + skipped},
		"colon.yaml":    {content: "kubelet-arg:\n- max-pods: 9\n", want: "other form; 1 judged, 1 skipped"},
		"schema.json":   {content: `{"kube_pods_subnet": {"type": "string"}}`, want: "other form; 1 judged, 1 skipped"},
		"kind.yaml":     {content: kindCluster, want: "plain kind; " + skipped},
		"remark.yaml":   {content: "a: b # tls-san: [lb]\n", want: nothing},
		"uses.j2":       {content: "{% if kube_pods_subnet == a %}{{ kube_feature_gates }}", want: nothing},
		"proxy.yaml":    {content: "args: [--cluster-cidr=10.0.0.0/8]\nextra_args: {cluster-cidr: a}", want: nothing},
		"kubeadm.conf":  {content: "[Service]\nEnvironment=\"A=--config=/etc/kubeadm-config\"\n", want: nothing},
		"pod.yaml":      {content: "kind: Pod\nspec: {volumes: [{configMap: {name: kubeadm-config}}]}", want: nothing},
		"lookup.yaml":   {content: "- k8s: {definition: {kind: ConfigMap, metadata: {name: kubeadm-config}}}", want: nothing},
		"other.yaml":    {content: "apiVersion: example.com/v1\nkind: ClusterConfiguration\n", want: nothing},
		"crd.yaml":      {content: "kind: CustomResourceDefinition\nspec: {properties: {clusterConfiguration: {type: object}}}", want: nothing},
		"join.yaml.j2":  {content: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\n{% if a %}", want: nothing},
		"comment.jinja": {content: "# kind: ClusterConfiguration\n{% if a %}", want: nothing},
	} {
		if got := summaryOf(t, name, e.content); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, e.want)
		}
	}
}

func TestLinksAreFollowedOnce(t *testing.T) {
	root := folderOf(t, map[string]string{"repo/own/a.yaml": head, "common/b.yaml": head, "neighbour/c.yaml": head})
	for link, target := range map[string]string{
		"repo/linked": "../common", "repo/again": "own", "repo/again.yaml": "own/a.yaml", "repo/own/up": "..", "repo/above": "..",
		"common/back": "../repo", "repo/self": "self", "repo/nowhere.yaml": "absent",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
	var judged []string
	for _, part := range fixture.Must(Check{Paths: []string{"repo"}}.Run()).Parts {
		judged = append(judged, part.File)
	}
	if !slices.Equal(judged, []string{"repo/own/a.yaml", "repo/linked/b.yaml"}) {
		t.Error(judged)
	}
}

func TestAHugeFileStopsNothing(t *testing.T) {
	crd := "---\nkind: CustomResourceDefinition\nspec: " + strings.Repeat("a", files.MaxBytes/2) + "\n"
	root := folderOf(t, map[string]string{
		"unrelated.json": "[" + strings.Repeat(" ", files.MaxBytes),
		"related.json":   `{"name": "kubeadm-config"` + strings.Repeat(" ", files.MaxBytes),
		"dense.yaml":     "kube_feature_gates: [" + strings.Repeat("a,", 40_000) + "a]",
		"rendered.yaml":  crd + crd + "---\n" + head + badSAN + crd,
	})
	const want = "deny config-invalid-value apiServer.certSANs:10; too many values; " +
		"too large; 1 judged, 2 skipped"
	if got := summary(t, Check{Paths: []string{root}}); got != want {
		t.Error(got)
	}
}

// All that was allocated bounds the peak. A child's own peak would not do, because it starts from its parent's.
func TestAPipeOverTheLimitIsRefusedInBoundedMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Check{Paths: []string{"-"}, Stdin: io.LimitReader(rand.NewChaCha8([32]byte{}), 400_000_000)}.Run()
	runtime.ReadMemStats(&after)
	if allocatedMiB := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(fmt.Sprint(err), "over the limit of 32 MiB") || allocatedMiB > 120 {
		t.Errorf("%d MiB: %v", allocatedMiB, err)
	}
}

func TestAKeywordIsFoundAcrossTheEndOfABlock(t *testing.T) {
	for padding := 64<<10 - 30; padding < 64<<10; padding++ {
		if got := summaryOf(t, "a.j2", strings.Repeat("\n", padding)+"kind: ClusterConfiguration\n{% if a %}"); !strings.HasSuffix(got, skipped) {
			t.Errorf("after %d bytes: %s", padding, got)
		}
	}
}

func TestProgramsAreManagersAndAllElseIsAUser(t *testing.T) {
	for as, want := range map[string]rules.Writer{"kubeadm": {Manager: "kubeadm"}, "kubeone": {Manager: "kubeone"}, "alice": {User: "alice"}} {
		if got := (Check{As: as}).writer(); got != want {
			t.Errorf("%s: %+v", as, got)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, file := range fixture.Must(filepath.Glob("testdata/*.*")) {
		f.Add(string(fixture.Must(os.ReadFile(file))))
	}
	f.Fuzz(func(t *testing.T, content string) {
		// It must not panic, nor when it looks for a line.
		summary(t, Check{Paths: []string{"-"}, Stdin: strings.NewReader(content)})
	})
}
