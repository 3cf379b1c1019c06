package node

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

const apiServerManifest = `
metadata: {name: kube-apiserver, namespace: kube-system}
spec:
  containers:
  - name: kube-apiserver
    image: registry.k8s.io/kube-apiserver:v1.34.3
    command: [kube-apiserver, --allow-privileged=true, --v=4]
    volumeMounts: [{name: k8s-certs, mountPath: /etc/kubernetes/pki}]
`

// readRoot reads a node that has these files.
func readRoot(t *testing.T, o Options, files map[string]string) (*node.Snapshot, error) {
	t.Helper()
	o.Root.Dir, o.Offline = t.TempDir(), true
	for file, content := range files {
		path := filepath.Join(o.Root.Dir, file)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("a")))
	return snapshot, Read(t.Context(), snapshot, o)
}

func TestWhatAPatchSets(t *testing.T) {
	const container = "spec:\n  containers:\n  - name: kube-apiserver\n"
	for _, test := range []struct{ file, patch, want string }{
		{"kube-apiserver+json.yaml", "- {op: add, path: /spec/containers/0/command/-, value: --v=4}", "flag v"},
		{"kube-apiserver1+json.json", `[{"op":"replace","path":"/spec/containers/0/command/1","value":"--feature-gates=A=true"}]`, "flag A, flag feature-gates"},
		{"kube-apiserver.yaml", container + "    env: [{name: TOKEN, value: hunter2}]\n---\nspec: {hostAliases: [{ip: 192.0.2.1}]}", "hostAliases, variable TOKEN"},
		{"kube-apiserver.yaml", "\ufeff" + strings.ReplaceAll(container+"    resources: {limits: {memory: 1Gi}}\n", "\n", "\r\n"), "memory limit"},
		{"kube-apiserver.yaml", container + "    volumeMounts: [{name: audit, mountPath: /srv}]\n  - {name: kms, image: kms}", "container kms, volume audit"},
		{"kube-apiserver.yaml", container + "    livenessProbe: {timeoutSeconds: 30}", "probes"},
		{"kube-apiserver.yaml", container + "    livenessProbe: null\n    readinessProbe: null\n    startupProbe: null", "probes, probes that are not anonymous"},
		{"kube-apiserver+merge.yaml", "metadata: {annotations: {a: b}}", ""},
		{"kube-apiserver.yaml.bak", container + "    image: other", ""},
	} {
		snapshot, err := readRoot(t, Options{PatchDir: "/patches"}, map[string]string{
			node.ManifestDir + "kube-apiserver.yaml": apiServerManifest, "/patches/" + test.file: test.patch,
		})
		if got := strings.Join(snapshot.Patches.Parts["kube-apiserver"], ", "); got != test.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", test.patch, got, err, test.want)
		}
		if report := rules.Report(snapshot, nil, fixture.Founded).Encode(); strings.Contains(report, "hunter2") {
			t.Errorf("a value is in the report: %s", report)
		}
	}
}

func TestWhereThePatchesAre(t *testing.T) {
	files := map[string]string{
		node.ConfigFilePath:                        "kind: InitConfiguration\npatches: {directory: /patches}\n---\nkind: ClusterConfiguration",
		"/patches/kubeletconfiguration.yaml":       "maxPods: 250",
		"/patches/kubeletconfiguration1+json.yaml": "[{op: add, path: /featureGates/A, value: true}]",
		"/patches/kubeletconfiguration2.yaml":      "a: [",
	}
	snapshot, _ := readRoot(t, Options{}, files)
	if got := fmt.Sprint(snapshot.Patches.Parts); got != "map[kubeletconfiguration:[featureGates maxPods]]" {
		t.Errorf("from the node's own file: %s", got)
	}
	if _, isNamed := snapshot.Unread["/patches/kubeletconfiguration2.yaml"]; !isNamed {
		t.Errorf("a patch that does not parse was passed over: %v", snapshot.Unread)
	}
	if _, err := readRoot(t, Options{PatchDir: "/nope"}, files); err == nil || !strings.Contains(err.Error(), "/nope") {
		t.Errorf("a directory that does not exist: %v", err)
	}
}

func TestAScriptInAManifestIsNotRead(t *testing.T) {
	wrapped := strings.Replace(apiServerManifest, "[kube-apiserver, --allow-privileged=true, --v=4]", `[sh, -c, "PASS=hunter2 exec kube-apiserver"]`, 1)
	snapshot, _ := readRoot(t, Options{}, map[string]string{node.ManifestDir + "kube-apiserver.yaml": wrapped})
	assessment := rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, fixture.Founded)
	said := fmt.Sprint(assessment.Results.Worded(), assessment.NotChecked, rules.Report(snapshot, assessment.Results, fixture.Founded).Encode())
	if strings.Contains(said, "hunter2") || !strings.Contains(said, "flags were not read") {
		t.Error(said)
	}
	if report := rules.Report(snapshot, nil, fixture.Founded); snapshot.Encryption != nil || !slices.Contains(report.Unseen, node.ManifestDir+"kube-apiserver.yaml") {
		t.Errorf("what its flags name is unknown, but the report says: %s", report.Encode())
	}
}

func TestAPatchKeepsTheDataOnlyWithTheValueThatRuns(t *testing.T) {
	const manifest = `spec:
  containers: [{name: etcd, command: [etcd, --data-dir=/data], volumeMounts: [{name: etcd-data, mountPath: /data}]}]
  volumes: [{name: etcd-data, hostPath: {path: /mnt/restored}}]`
	for _, test := range []struct{ file, patch, want string }{
		{"etcd.yaml", "spec: {volumes: [{name: etcd-data, hostPath: {path: /mnt/restored/}}]}", "volume etcd-data"},
		{"etcd.yaml", "spec: {volumes: [{name: etcd-data, hostPath: {path: /mnt/old}}]}", ""},
		{"etcd+json.yaml", "[{op: replace, path: /spec/volumes/0/hostPath/path, value: /mnt/restored}]", "volume etcd-data"},
		{"etcd+json.yaml", "[{op: replace, path: /spec/volumes/0/hostPath/path, value: /mnt/old}]", ""},
		{"etcd+json.yaml", "[{op: add, path: /spec/containers/0/command/-, value: --data-dir=/data}]", "flag data-dir"},
		{"etcd+json.yaml", "[{op: add, path: /spec/containers/0/command/-, value: --data-dir=/old}]", ""},
	} {
		snapshot, _ := readRoot(t, Options{PatchDir: "/patches"}, map[string]string{node.ManifestDir + "etcd.yaml": manifest, "/patches/" + test.file: test.patch})
		if got := strings.Join(snapshot.Patches.Parts["etcd"], ", "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.patch, got, test.want)
		}
	}
}

func TestARemovedFlagInAPatchThatNoManifestHasYet(t *testing.T) {
	snapshot, _ := readRoot(t, Options{PatchDir: "/patches"}, map[string]string{
		node.ManifestDir + "kube-apiserver.yaml": apiServerManifest,
		"/patches/kube-apiserver+json.yaml":      "[{op: add, path: /spec/containers/0/command/-, value: --insecure-port=0}]",
	})
	snapshot.UpgradeTo = 35
	isDenial := func(r rules.Result) bool {
		return r.Rule == "argument-removed" && r.Action == rules.Deny && r.Value == "insecure-port"
	}
	if results := rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, fixture.Founded).Results; !slices.ContainsFunc(results, isDenial) {
		t.Errorf("got %v", results.Worded())
	}
}

func TestPublishedPatchesOutlastALookWithoutTheFlag(t *testing.T) {
	published := &facts.Patches{Directory: "/patches", Parts: map[string][]string{facts.KubeletPatch: {"published"}}}
	for name, test := range map[string]struct {
		file   string
		mounts []string
		want   string
	}{
		"they are read again":      {"/patches/kubeletconfiguration.yaml", nil, "maxPods"},
		"the agent cannot see any": {"/patches/kubeletconfiguration.yaml", []string{"/etc/kubernetes"}, "published"},
		"the directory is gone":    {"/other.yaml", nil, ""},
	} {
		root := Root{Dir: t.TempDir(), Mounts: test.mounts}
		file := filepath.Join(root.Dir, test.file)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("maxPods: 250"), 0o600)); err != nil {
			t.Fatal(err)
		}
		snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("master01")))
		snapshot.Facts = fixture.Facts("master01").WithReport("master01", &facts.Report{Time: time.Now(), Patches: published})

		err := Read(t.Context(), snapshot, Options{Root: root, Node: "master01", Offline: true})
		got := strings.Join(cmp.Or(snapshot.Patches, &facts.Patches{}).Parts[facts.KubeletPatch], "")
		if _, isUnread := snapshot.Unread["/patches"]; err != nil || got != test.want || isUnread {
			t.Errorf("%s: got %q, %v and %v", name, got, snapshot.Unread, err)
		}
	}
}
