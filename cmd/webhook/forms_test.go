package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/test/fixture"
)

func toYAML(value any) string { return string(fixture.Must(yaml.Marshal(value))) }

// savedAs are the ways in which editors and shells write the same text.
var savedAs = map[string]func(string) string{
	"as it is":         func(s string) string { return s },
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"byte-order mark":  func(s string) string { return "\ufeff" + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"blank lines":      func(s string) string { return "\n\n" + s + "\n\n" },
	"PowerShell": func(s string) string {
		return fixture.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n")))
	},
}

func requireOneResult(t *testing.T, want string, forms map[string]string) {
	t.Helper()
	// Only a file with an object has a place for the annotation.
	place := regexp.MustCompile(`  \S+:\d+\n|  Override: .*\n`)
	_, reference := certlatch([]byte(forms["JSON"]), "check", "-", clusterExample)
	reference = place.ReplaceAllString(reference, "\n")
	if !strings.Contains(reference, want) {
		t.Fatalf("the reference lacks %q:\n%s", want, reference)
	}
	for form, text := range forms {
		for way, convert := range savedAs {
			if code, got := certlatch(nil, "check", save(t, []byte(convert(text))), clusterExample); code != 1 || place.ReplaceAllString(got, "\n") != reference {
				t.Errorf("%s, %s: exit %d:\n%s", form, way, code, got)
			}
		}
	}
}

func TestEveryFormOfAConfigGivesOneResult(t *testing.T) {
	bare := fixture.Kubespray("master03")
	object, other := fixture.KubeadmConfig(bare), fixture.KubeadmConfig("junk")
	other.Name = "coredns"
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{other, object}}

	requireOneResult(t, "etcd-cert-node-specific", map[string]string{
		"JSON":               string(fixture.JSON(object)),
		"JSON values":        string(fixture.JSON(other)) + "\n" + string(fixture.JSON(object)),
		"JSON array":         string(fixture.JSON([]any{other, object})),
		"JSON List":          string(fixture.JSON(list)),
		"typed List":         strings.NewReplacer(`"kind":"ConfigMap",`, "", `"List"`, `"ConfigMapList"`).Replace(string(fixture.JSON(list))),
		"YAML":               toYAML(object),
		"YAML List":          toYAML(list),
		"no namespace":       strings.Replace(toYAML(object), "  namespace: kube-system\n", "", 1),
		"written by kubeadm": toYAML(fixture.WrittenBy("kubeadm", fixture.KubeadmConfig(bare))),
		"documents":          "# caf\u00e9\n---\n" + toYAML(other) + "--- # next\n" + toYAML(object) + "...\n---\n",
		"bare":               bare,
		"bare JSON":          string(fixture.Must(yaml.YAMLToJSON([]byte(bare)))),
		"bare without kind":  strings.Replace(bare, "kind: ClusterConfiguration\n", "", 1),
		"kubeadm's file":     "apiVersion: kubeadm.k8s.io/v1beta3\nkind: InitConfiguration\n---\n" + bare + "---\nkind: KubeletConfiguration\n",
	})
}

func TestEveryFormOfASecretGivesOneResult(t *testing.T) {
	secret := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})
	secret.Annotations["listener.cattle.io/cn-url"] = "https://lb"
	plain := secret.DeepCopy()
	plain.StringData = map[string]string{"tls.crt": string(secret.Data["tls.crt"]), "tls.key": string(secret.Data["tls.key"])}
	plain.Data = map[string][]byte{"tls.key": []byte("replaced by stringData")}
	requireOneResult(t, "serving-san-invalid", map[string]string{"JSON": string(fixture.JSON(secret)), "YAML": toYAML(secret), "stringData": toYAML(plain)})
}

func TestAFileWithNothingToJudgeIsAnError(t *testing.T) {
	good := string(fixture.Must(os.ReadFile(goodExample)))
	for input, cause := range map[string]string{
		"":                          "it is empty",
		"# only a comment\n":        "holds no configuration",
		"k\x00i\x00n\x00d\x00":      "UTF-16 with a byte-order mark",
		"# caf\xe9\n" + good:        "not a text file in UTF-8",
		"%YAML 1.1\n---\n" + good:   "not valid YAML: line 1",
		good + "--- kind: Secret\n": "document separator",
		"hello":                     "holds no configuration",
		"\x7fELF\x02\x00\x00":       "not a text file",
		good[:len(good)/2]:          "truncated",
		good + "---\n" + good:       "comes twice",
		good + "---\na: [\n":        "not valid YAML: line 23",
		strings.Replace(good, "kube-system", "default", 1):                      "outside kube-system",
		string(fixture.JSON(fixture.KubeadmConfig("a")))[:60]:                   "truncated",
		"apiVersion: v1\nitems:\n- kind: Node\n":                                "truncated",
		"kind: Secret\nmetadata: {name: k3s-serving}\ndata: {tls.crt: '---'}\n": "base64",
	} {
		if code, output := certlatch([]byte(input), "check", "-"); code != 2 || !strings.Contains(output, cause) {
			t.Errorf("%.40q: exit %d, want 2 with %q: %s", input, code, cause, output)
		}
	}
}

func TestABrokenNodeIsAnError(t *testing.T) {
	for input, cause := range map[string]string{
		"kind: Node": "has no name",
		"{apiVersion: v1, kind: node, status: {nodeInfo: {kubeletVersion: a}}}": "looks like a Node",
	} {
		if code, output := certlatch([]byte(input), "check", goodExample, "--cluster=-"); code != 2 || !strings.Contains(output, cause) {
			t.Errorf("%q: exit %d, want 2 with %q: %s", input, code, cause, output)
		}
	}
}

func TestFilesThatAreEasyToMisread(t *testing.T) {
	for _, test := range []struct {
		file     string
		code     int
		want     string
		howOften int
	}{
		{"mixed-case-directory.yaml", 1, `"rule": "etcd-cert-node-specific"`, 2},
		{"another-groups-kind.yaml", 0, `"verdict": "allow"`, 1},
		{"items-twice.yaml", 1, `"rule": "etcd-cert-node-specific"`, 2},
		{"comment-after-separator.yaml", 1, `"rule": "etcd-cert-node-specific"`, 2},
		{"v1-on-1.30.yaml", 1, `"field": "apiVersion"`, 1},
		{"fifteen-unknown-keys.yaml", 0, `"rule": "config-ignored-field"`, 15},
	} {
		code, output := certlatch(nil, "check", "testdata/inputs/"+test.file, clusterExample, "-o", "json")
		if code != test.code || strings.Count(output, test.want) != test.howOften {
			t.Errorf("%s: exit %d:\n%s", test.file, code, output)
		}
	}
	if _, output := certlatch(nil, "check", "testdata/inputs/mixed-case-directory.yaml"); !strings.Contains(output, "/opt/K8sProd01/EtcdPkiV2/") {
		t.Errorf("the path was taken for a key:\n%s", output)
	}
}

func TestAValueThatLooksLikeAKeyIsJudgedWholeAndNotShown(t *testing.T) {
	const directory = "aB3dE5fG7hI9jK1lM3nO5pQ7rS9t"
	config := strings.ReplaceAll(fixture.Kubespray("master03"), "/etc/ssl/", "/"+directory+"/")
	for _, format := range []string{"text", "json"} {
		if code, output := certlatch([]byte(config), "check", "-", clusterExample, "-o", format); code != 1 || strings.Contains(output, directory) {
			t.Errorf("exit %d:\n%s", code, output)
		}
	}
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	huge := save(t, nil)
	if err := os.Truncate(huge, 100*files.MaxBytes); err != nil {
		t.Fatal(err)
	}
	if code, output := certlatch(nil, "check", huge); code != 2 || !strings.Contains(output, "over the limit of 32 MiB") {
		t.Errorf("exit %d: %s", code, output)
	}
	if code, output := certlatch(nil, "check", goodExample, "--cluster", huge); code != 2 || !strings.Contains(output, "2 MiB; save only the servers") {
		t.Errorf("exit %d: %s", code, output)
	}
}

func TestCheckNeverPrintsAKey(t *testing.T) {
	canary := fixture.NewCanary()
	for _, object := range canary.Objects() {
		stored := save(t, fixture.JSON(canary.Healthy(object)))
		for _, form := range []string{toYAML(object), object.GetAnnotations()["listener.cattle.io/cn-key"], toYAML(object) + string(canary.PEM)} {
			if _, output := certlatch([]byte(form), "check", "-", "--old", stored, clusterExample); canary.FoundIn(output) != "" {
				t.Errorf("the key leaked: %s", output)
			}
		}
	}
}
