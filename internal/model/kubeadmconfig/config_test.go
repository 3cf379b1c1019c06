package kubeadmconfig

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/releases"
)

// base and must are not test/fixture's, because that imports this package.
const base = `apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: api.example.com:6443
etcd:
  external:
    endpoints:
    - https://198.51.100.10:2379
    caFile: /etc/ssl/etcd/ssl/ca.pem
    certFile: /etc/ssl/etcd/ssl/node-a.pem
    keyFile: /etc/ssl/etcd/ssl/node-a-key.pem
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(base) }

func fields(problems []Problem) string {
	var names []string
	for _, problem := range problems {
		names = append(names, problem.Field)
	}
	return strings.Join(names, " ")
}

// The end-to-end tests put the same kinds of text to real kubeadm.
var decodingTable = []struct{ name, text, certFile, fatal, ignored, unchecked string }{
	{name: "duplicate key", text: base + "    certFile: /b\n", certFile: "/b", ignored: "etcd.external.certFile"},
	{name: "duplicate section", text: base + "etcd: {external: {certFile: /b}}\n", certFile: "/b", ignored: "etcd"},
	{name: "wrong case", text: base + "    certfile: /b\n", certFile: "node-a.pem", ignored: "etcd.external.certfile"},
	{name: "field of another version", text: base + "proxy: {}\n", ignored: "proxy"},
	{name: "any case for the type", text: edit("apiVersion", "APIVERSION", "kind", "Kind"), certFile: "node-a.pem"},
	{name: "second document", text: base + "---\n" + edit("node-a", "b"), certFile: "node-a.pem", ignored: Key},
	{name: "second document after a duplicate", text: base + "clusterName: a\nclusterName: b\n---\na: b\n", ignored: Key + " clusterName"},
	{name: "empty documents around", text: "---\n" + base + "---\n# end\n", certFile: "node-a.pem"},
	{name: "merge key with an override", text: base + "scheduler: &s {extraArgs: {v: '1'}}\napiServer: {<<: *s, extraArgs: {v: '2'}}\n"},
	{name: "JSON", text: strings.ReplaceAll(string(must(yaml.YAMLToJSON([]byte(base)))), "/", `\/`), certFile: "/node-a.pem"},
	{name: "no kind, no v", text: edit("kind: ClusterConfiguration\n", "", "v1.34.3", "1.34.3"), certFile: "node-a.pem"},
	{name: "version label", text: edit("v1.34.3", "ci/latest-1.34")},
	{name: "local and external", text: base + "  local: {}\n", certFile: "node-a.pem", ignored: "etcd.local"},
	{name: "v1beta2 in its time", text: edit("v1beta3", "v1beta2", "v1.34.3", "v1.24.3") + "dns: {type: CoreDNS}\n"},
	{name: "newer version", text: edit("v1beta3", "v2") + "novelty: 1\napiServer: {certSANs: 2}\n", certFile: "node-a.pem", unchecked: "apiVersion"},
	{name: "v1 in its time", text: edit("v1beta3", "v1", "v1.34.3", "v1.37.0") + "novelty: 1\n", ignored: "novelty"},
	{name: "too large", text: base + strings.Repeat("#", MaxBytes), unchecked: Key},

	{name: "no apiVersion", text: edit("apiVersion: kubeadm.k8s.io/v1beta3\n", ""), fatal: "apiVersion"},
	{name: "another group", text: edit("kubeadm.k8s.io/v1beta3", "v1"), fatal: "apiVersion"},
	{name: "misspelt version", text: edit("v1beta3", "v1beat3"), fatal: "apiVersion"},
	{name: "v1beta2 too late", text: edit("v1beta3", "v1beta2"), fatal: "apiVersion"},
	{name: "v1beta3 too late", text: edit("v1.34.3", "v1.37.0"), fatal: "apiVersion"},
	{name: "v1beta4 too early", text: edit("v1beta3", "v1beta4", "v1.34.3", "v1.24.3"), fatal: "apiVersion"},
	{name: "v1 too early", text: edit("v1beta3", "v1"), fatal: "apiVersion"},
	{name: "map arguments in v1", text: edit("v1beta3", "v1", "v1.34.3", "v1.37.0") + "apiServer: {extraArgs: {v: '2'}}\n", fatal: "apiServer.extraArgs"},
	{name: "empty", text: "# nothing\n", fatal: Key},
	{name: "a list", text: "- a\n", fatal: Key},
	{name: "syntax", text: base + "\toops\n", fatal: Key},
	{name: "flow style that is not JSON", text: "{apiVersion: kubeadm.k8s.io/v1beta3}", fatal: Key},
	{name: "another kind first", text: edit("ClusterConfiguration", "InitConfiguration") + "---\n" + base, fatal: "kind", ignored: Key},
	{name: "list arguments in v1beta3", text: base + "apiServer: {extraArgs: [{name: v, value: '2'}]}\n", fatal: "apiServer.extraArgs"},
	{name: "map arguments in v1beta4", text: edit("v1beta3", "v1beta4") + "apiServer: {extraArgs: {v: '2'}}\n", fatal: "apiServer.extraArgs"},
	{name: "unquoted values", text: base + "apiServer: {extraArgs: {a: 2, b: yes, c: null}}\n", fatal: "apiServer.extraArgs.a apiServer.extraArgs.b"},
	{name: "unquoted value in v1beta4", text: edit("v1beta3", "v1beta4") + "apiServer: {extraArgs: [{name: a, value: 2}]}\n", fatal: "apiServer.extraArgs.a"},
	{name: "quoted boolean", text: base + "featureGates: {A: 'true'}\n", fatal: "featureGates.A"},
	{name: "scheme", text: edit("api.example", "https://api.example"), fatal: "controlPlaneEndpoint"},
	{name: "short version", text: edit("v1.34.3", "v1.34"), fatal: "kubernetesVersion"},
}

func TestDecodesAsKubeadmDoes(t *testing.T) {
	for _, test := range decodingTable {
		t.Run(test.name, func(t *testing.T) {
			config := Read(test.text)
			if fields(config.Fatal) != test.fatal || fields(config.Ignored) != test.ignored || fields(config.Unchecked) != test.unchecked {
				t.Errorf("fatal %v\nignored %v\nunchecked %v", config.Fatal, config.Ignored, config.Unchecked)
			}
			if test.certFile != "" && !strings.HasSuffix(config.External.CertFile, test.certFile) {
				t.Errorf("certFile is %s, want %s", config.External.CertFile, test.certFile)
			}
		})
	}
}

func TestWhatRealKubeadmStoredIsClean(t *testing.T) {
	samples := must(filepath.Glob("testdata/*.yaml"))
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	for _, sample := range samples {
		config := Read(string(must(os.ReadFile(sample))))
		if !config.Decoded || len(config.Fatal)+len(config.Ignored)+len(config.Unchecked) > 0 || (config.External != nil) != strings.Contains(sample, "external") {
			t.Errorf("%s: %+v", sample, config)
		}
	}
}

func TestSettingsLeaveOutWhatMakesNoDifference(t *testing.T) {
	written := Settings(`{"apiVersion": "kubeadm.k8s.io/v1beta3", "typo": 1, "apiServer": {"certSANs": ["B", "a"], "extraArgs": {"v": "2"},
		"extraVolumes": [{"name": "x", "hostPath": "/x", "readOnly": false}]}}`)
	stored := Settings(`
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
certificateValidityPeriod: 8760h
etcd: {local: {dataDir: /var/lib/etcd}}
apiServer: {certSANs: [a, b], extraArgs: [{name: v, value: "2"}], extraVolumes: [{name: x, hostPath: /x}]}`)
	want := map[string][]string{"apiServer.certSANs": {"a", "b"}, "apiServer.extraArgs.v": {"2"}, "apiServer.extraVolumes.x.hostPath": {"/x"}}
	if !reflect.DeepEqual(written, want) || !reflect.DeepEqual(stored, want) {
		t.Errorf("got %v and %v", written, stored)
	}
}

func FuzzRead(f *testing.F) {
	for _, test := range decodingTable {
		f.Add(test.text[:min(len(test.text), 2000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		config := Read(text)
		if !config.Decoded && len(config.Fatal)+len(config.Unchecked) == 0 {
			t.Error("undecoded, and no reason given")
		}
		// An override is a hash of findings, so the same text must always give the same ones.
		if again := Read(text); !reflect.DeepEqual(config, again) {
			t.Errorf("two readings differ:\n%+v\n%+v", config, again)
		}
		for _, problem := range slices.Concat(config.UpgradedTo(releases.Newest).Fatal, config.Ignored, config.Unchecked, config.InvalidValues()) {
			if problem.Detail == "" || problem.Advice == "" {
				t.Errorf("half a problem: %+v", problem)
			}
		}
		config.Files()
		Settings(text)
	})
}
