package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
)

func writeTree(t testing.TB, contents map[string]string) string {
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

func repository(manifests int) map[string]string {
	contents := map[string]string{
		"README.md": "kind: ClusterConfiguration\n\t", "empty.yaml": "", "logo.json": "\x89PNG\x00", "list.json": "[1, 2]",
		"chart/templates/a.yaml": "{{- if .Values.a }}\nkind: Service\n", ".git/a.yaml": fixture.Kubespray("master03"),
	}
	for n := range manifests {
		contents[fmt.Sprintf("apps/%d/%d.yaml", n/50, n)] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app%d}\ndata: {a: b}\n", n)
	}
	return contents
}

func indent(text string, spaces int) string {
	return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, strings.Repeat(" ", spaces)+"$1")
}

// lineOf returns the number of the last line that holds a text.
func lineOf(file, text string) int {
	return 1 + strings.Count(file[:strings.LastIndex(file, text)], "\n")
}

func TestEveryFormatPointsAtTheLine(t *testing.T) {
	// The comment holds the field's name too.
	config := "# certFile is set below\n" + fixture.Kubespray("master03")
	const head = "kind: Namespace\n---\n# ours\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: kubeadm-config}\ndata:\n  ClusterConfiguration: "
	asJSON := string(fixture.Must(json.MarshalIndent(fixture.KubeadmConfig(config), "", "\t")))
	root := writeTree(t, repository(3))
	t.Chdir(root)

	// Quotes and folding move the line breaks, so a finding points at the start of the string.
	stringStarts := map[string]string{
		"quoted and wrapped": "  ClusterConfiguration: ", "single quotes": "  ClusterConfiguration: ",
		"folded": "  ClusterConfiguration: ", "a nested string": "content: ",
	}
	for style, file := range map[string]string{
		"block":                head + "|\n" + indent(config, 4),
		"block, CRLF":          strings.ReplaceAll(head+"|\n"+indent(config, 4), "\n", "\r\n"),
		"quoted":               head + strconv.Quote(config),
		"quoted and wrapped":   head + strings.ReplaceAll(strconv.Quote(config), `\n `, "\\n\\\n    \\ "),
		"single quotes":        head + "'apiVersion: kubeadm.k8s.io/v1beta4\n\n    etcd: {external: {caFile: /a, endpoints: [https://a],\n    certFile: /node-master03.pem,\n    keyFile: /node-master03-key.pem}}'",
		"JSON":                 asJSON,
		"JSON values":          "{\n\"kind\": \"Namespace\"\n}\n" + asJSON,
		"JSON inside a block":  head + "|\n" + indent(`{"apiVersion": "kubeadm.k8s.io/v1beta4", "etcd": {"external": {`+"\n"+`"certFile": "/node-master03.pem",`+"\n"+`"keyFile": "/node-master03-key.pem"}}}`, 4),
		"an item of a List":    "kind: List\nitems:\n- kind: Namespace\n- " + indent(toYAML(fixture.KubeadmConfig(config)), 2)[2:],
		"folded":               head + ">\n" + indent(strings.ReplaceAll(config, "\n", "\n\n"), 4),
		"a nested mapping":     "a: b\nsettings:\n" + indent(config, 2),
		"a nested block":       "a: b\n---\n- content: |\n" + indent("kind: InitConfiguration\n---\n"+config, 4),
		"a nested string":      "a: b\ncontent: " + strings.ReplaceAll(strconv.Quote(config), `\n `, "\\n\\\n    \\ "),
		"a nested ConfigMap":   "a: b\npatch: |\n" + indent(toYAML(fixture.KubeadmConfig(config)), 2),
		"Cluster API":          "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nspec:\n  clusterConfiguration:\n" + indent(config, 4),
		"kubeadm's own format": "---\nkind: InitConfiguration\n---\n" + config,
	} {
		t.Run(style, func(t *testing.T) {
			if err := os.WriteFile("apps/bad one.yaml", []byte(file), 0o600); err != nil {
				t.Fatal(err)
			}
			line := lineOf(file, "certFile")
			if start := stringStarts[style]; start != "" {
				line = lineOf(file, start)
			}
			for format, want := range map[string]string{
				"text":   fmt.Sprintf("apps/bad one.yaml:%d ", line),
				"json":   fmt.Sprintf(`"file": "apps/bad one.yaml", "line": %d`, line),
				"sarif":  fmt.Sprintf(`"uri": "apps/bad%%20one.yaml" }, "region": { "startLine": %d }`, line),
				"github": fmt.Sprintf("::error file=apps/bad one.yaml,line=%d,title=certlatch etcd-cert-node-specific::etcd.external.certFile: ", line),
			} {
				if code, output := certlatch(nil, "check", ".", "-o", format); code != 1 || !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
					t.Errorf("%s: exit %d, want 1 with %s:\n%.1500s", format, code, want, output)
				}
			}
		})
	}
}

func TestEachKindOfFieldHasItsLine(t *testing.T) {
	const head = "apiVersion: kubeadm.k8s.io/v1beta4\n"
	secret := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})
	secret.Annotations["listener.cattle.io/cn-l"] = "https://HERE"
	embedded := func(config string) string { return toYAML(fixture.KubeadmConfig(head + config)) }
	for name, file := range map[string]string{
		"an argument":     embedded("apiServer:\n  extraArgs:\n  - {name: v, value: '2'}\n  - name: oidc_ca_file\n    value: /a # HERE\n"),
		"an entry":        embedded("apiServer:\n  certSANs:\n  - a\n  - HERE:6443\n  - b\n"),
		"a repeated key":  embedded("clusterName: a\nclusterName: HERE\n"),
		"a syntax fault":  embedded("clusterName: a\nb: HERE: c\n"),
		"a missing field": embedded("clusterName: a\netcd:\n  external: {} # HERE\n"),
		"immutable":       embedded("") + "immutable: true # HERE\n",
		"a name":          toYAML(secret),
	} {
		var report struct{ Findings []struct{ Line int } }
		_, output := certlatch([]byte(file), "check", "-", "-o", "json")
		if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Findings) != 1 || report.Findings[0].Line != lineOf(file, "HERE") {
			t.Errorf("%s: want line %d:\n%s", name, lineOf(file, "HERE"), output)
		}
	}
}

func TestNoNameOrMessageForgesAWorkflowCommand(t *testing.T) {
	const forged = "\n::error::forged,line=1%0A\r##[error]forged"
	root := writeTree(t, map[string]string{
		"a" + forged + ".yaml": fixture.Kubespray("master01") + "'::error::forged': 1\n" + strconv.Quote(forged) + ": 1\n",
		"b" + forged + ".yaml": "kind: ClusterConfiguration\n\t",
		"c" + forged + ".yaml": "kind: ClusterConfiguration\n{{",
	})
	ours := regexp.MustCompile(`^::(error|warning|notice) file=[^:,]+,(line=\d+,)?title=certlatch [a-z -]+::`)
	for _, format := range []string{"text", "json", "sarif", "github"} {
		_, output := certlatch(nil, "check", root, "-o", format)
		for line := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == '\n' || r == '\r' }) {
			isOurs := format == "github" && ours.MatchString(line)
			if !isOurs && (strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")) {
				t.Errorf("%s: %q", format, line)
			}
		}
		if !strings.Contains(output, "forged") {
			t.Errorf("%s shows none of it:\n%s", format, output)
		}
	}
}

func TestSeveralPaths(t *testing.T) {
	contents := repository(3)
	contents["one/bad.yaml"], contents["two/bad.yml"] = fixture.Kubespray("master03"), fixture.Kubespray("master02")
	contents["broken/a.yaml"], contents["chart/templates/b.yaml"] = fixture.Kubespray("master01")+"\toops", "kind: ClusterConfiguration\n{{ .a }}"
	contents["commented/a.yaml"] = "# see {{ docs }}\n" + contents["broken/a.yaml"]
	t.Chdir(writeTree(t, contents))
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"commented --allow-empty", 2, "not valid YAML"},
		{"one two/bad.yml one/bad.yaml apps/0/1.yaml", 1, "2 judged, 0 skipped"},
		{"one broken", 2, "1 judged, 0 skipped, 1 unreadable\ncertlatch: broken/a.yaml: it is not valid YAML"},
		{"broken --allow-empty", 2, "not valid YAML"},
		{"one absent.yaml --allow-empty", 2, "no such file"},
		{"apps", 2, "none of the 3 files"},
		{"one logo.json", 2, "not a text file"},
		{"apps logo.json chart/templates/a.yaml --allow-empty", 0, "0 judged, 0 skipped"},
		{"--allow-empty -o sarif", 0, `"results": []`},
		{"chart --allow-empty", 0, "chart/templates/b.yaml is a template"},
		{"chart", 2, "0 judged, 1 skipped\ncertlatch: nothing was judged"},
	} {
		if code, output := certlatch(nil, strings.Fields("check "+test.args)...); code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("check %s: exit %d, want %d with %q:\n%s", test.args, code, test.code, test.want, output)
		}
	}
}

func TestASkippedFileShowsInEveryFormat(t *testing.T) {
	t.Chdir(writeTree(t, map[string]string{"a.yaml": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n", "::b.j2": "kind: ClusterConfiguration\n{% if a %}"}))
	for format, want := range map[string]string{
		"text":   "::b.j2 is a template",
		"json":   `"notChecked": [ { "subject": "::b.j2"`,
		"sarif":  `"toolExecutionNotifications": [ { "level": "note", "locations": [ { "physicalLocation": { "artifactLocation": { "uri": "./::b.j2"`,
		"github": "::notice file=%3A%3Ab.j2,title=certlatch not checked::",
	} {
		code, output := certlatch(nil, "check", ".", "-o", format)
		if code != 0 || !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
			t.Errorf("%s: exit %d, want 0 with %s:\n%.1500s", format, code, want, output)
		}
		if format != "github" && regexp.MustCompile(`(?m)^\s*::`).MatchString(output) {
			t.Errorf("%s: the name starts a line:\n%s", format, output)
		}
		if (format == "text" || format == "github") && !strings.HasSuffix(output, "\n1 judged, 1 skipped\n") {
			t.Errorf("%s does not end with the counts:\n%s", format, output)
		}
	}
}

func TestTextHasOneLineForEachReasonAndJSONEveryFile(t *testing.T) {
	contents := map[string]string{"whole.yaml": "tls-san: [lb]", "broken.yaml": "tls-san: [", "unrelated.yaml": "a: b"}
	for n := range 40 {
		contents[fmt.Sprint(n, ".sh")] = "k3s server --tls-san lb"
		contents[fmt.Sprint(n, ".yaml")] = fmt.Sprintf("tls-san: ['${VIP%d}']", n)
	}
	t.Chdir(writeTree(t, contents))
	_, output := certlatch(nil, "check", ".")
	if strings.Count(output, "\n  - 40 files ") != 2 || strings.Count(output, "\n  - ") != 2 || !strings.Contains(output, "0.sh") {
		t.Error(output)
	}

	var report struct {
		NotChecked []struct{ Subject string }
		Files      []struct{ Path, Status string }
	}
	_, output = certlatch(nil, "check", ".", "-o", "json")
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&report); err != nil {
		t.Fatal(err, output)
	}
	statuses := map[string]int{}
	for _, file := range report.Files {
		statuses[file.Status]++
	}
	if got := fmt.Sprint(statuses); got != "map[judged:1 judgedInPart:40 skipped:40 unreadable:1]" || len(report.NotChecked) != 80 {
		t.Errorf("%s, and %d not checked", got, len(report.NotChecked))
	}
}

// pre-commit runs the hook's entry, then the user's args, then the changed files.
func TestTheHookJudgesWhatTheChangedFilesBearOn(t *testing.T) {
	var hooks []struct {
		Entry         string
		Verbose       bool
		RequireSerial bool `json:"require_serial"`
	}
	err := yaml.Unmarshal(fixture.Must(os.ReadFile("../../.pre-commit-hooks.yaml")), &hooks)
	if err != nil || !hooks[0].Verbose || !hooks[0].RequireSerial {
		t.Fatalf("the hook must run once, and show its output: %+v, %v", hooks, err)
	}
	t.Chdir(writeTree(t, map[string]string{
		"raised/group_vars/all/release.yml": "kube_version: 1.33.0",
		"raised/group_vars/all/time.yml":    "ntp_enabled: true",
		"raised/host_vars/cp1.yml":          "kube_kubeadm_apiserver_extra_args: {cloud-provider: external}",
		"behind/group_vars/release.yml":     "kube_version: 1.32.0",
		"behind/group_vars/api.yml":         "kube_kubeadm_apiserver_extra_args: {cloud-provider: external}",
		".pre-commit-config.yaml":           "repos: []",
		"policy.yaml":                       "mode: enforce",
	}))
	for args, want := range map[string]int{
		"raised/group_vars/all/release.yml":                     1,
		"raised/host_vars/cp1.yml":                              1,
		"raised/group_vars/all/time.yml":                        0,
		"behind/group_vars/release.yml":                         0,
		"--release 1.34 behind/group_vars/api.yml":              0,
		".pre-commit-config.yaml":                               1,
		"--policy ./policy.yaml policy.yaml":                    1,
		"--exclude host_vars raised/group_vars/all/release.yml": 0,
	} {
		code, output := certlatch(nil, strings.Fields(hooks[0].Entry + " " + args)[1:]...)
		if code != want || strings.Contains(output, " raised/host_vars/cp1.yml:1") != (want == 1) {
			t.Errorf("%s: exit %d, want %d:\n%s", args, code, want, output)
		}
	}
}

func TestSARIFDescribesEveryRuleAsGitHubRequires(t *testing.T) {
	type description struct{ Text string }
	var log struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct{ ShortDescription, FullDescription, Help description }
				}
			}
		}
	}
	_, output := certlatch(nil, "check", badExample, "-o", "sarif")
	if err := json.Unmarshal([]byte(output), &log); err != nil || len(log.Runs[0].Tool.Driver.Rules) == 0 {
		t.Fatal(err, output)
	}
	for _, rule := range log.Runs[0].Tool.Driver.Rules {
		if full := rule.FullDescription.Text; full == "" || len(full) > 1024 || rule.ShortDescription.Text == "" || rule.Help.Text == "" {
			t.Errorf("%+v", rule)
		}
	}
}
