package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// Each form holds a healthy and a faulty text, or hides one, so that another reading gives another verdict.
func TestCheckReadsFilesAsKubectlDoes(t *testing.T) {
	mostlyComputes(t)
	goodJSON, badJSON := string(fixture.JSON(fixture.KubeadmConfig(goodConfig))), string(fixture.JSON(fixture.KubeadmConfig(badConfig)))
	toYAML := func(text string) string { return string(fixture.Must(yaml.JSONToYAML([]byte(text)))) }
	good, bad := toYAML(goodJSON), toYAML(badJSON)
	badData := fmt.Sprintf(`{"ClusterConfiguration":%q}`, badConfig)
	withKey := func(object, entry string) string { return strings.TrimSuffix(object, "}") + "," + entry + "}" }
	const other, list = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"}}`, `{"apiVersion":"v1","kind":"List"}`

	for name, form := range map[string]string{
		"a comment on the separator":   toYAML(other) + "---# next\n" + bad,
		"more after an end marker":     good + "...\n" + bad,
		"old Mac line ends":            strings.ReplaceAll(good+"---\n"+bad, "\n", "\r"),
		"CRLF":                         strings.ReplaceAll(toYAML(other)+"---\n"+bad, "\n", "\r\n"),
		"UTF-16":                       fixture.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(bad)),
		"a repeated key in YAML":       good + "data: " + badData + "\n",
		"a repeated key in JSON":       withKey(badJSON, `"data":{"other":""}`),
		"a key in another case":        withKey(goodJSON, `"Data":`+badData),
		"a name in another case":       withKey(badJSON, `"Metadata":{"name":"other"}`),
		"repeated items":               withKey(list, `"items":[`+goodJSON+`],"items":[`+badJSON+`]`),
		"items in another case":        withKey(list, `"items":[`+badJSON+`],"Items":[`+goodJSON+`]`),
		"items under another kind":     withKey(goodJSON, `"items":[`+badJSON+`]`),
		"JSON values":                  other + "\n" + other + badJSON,
		"YAML after JSON":              other + "\n---\n" + bad,
		"JSON values after a comment":  "# dump\n" + goodJSON + "\n" + badJSON,
		"flow style":                   strings.Replace(badJSON, `"kind":`, "kind: ", 1),
		"a merge key":                  "x: &x {data: " + badData + "}\n<<: *x\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: kubeadm-config}\n",
		"a ConfigMap of another group": strings.Replace(good, "apiVersion: v1\n", "apiVersion: example.com/v1\n", 1) + "---\n" + bad,
	} {
		t.Run(name, func(t *testing.T) {
			file := tempFile(t, "form.yaml", []byte(form))
			asKubectlReads := lab.Command{Path: lab.Program(t, "kubectl"), Args: []string{
				"annotate", "--kubeconfig", tempFile(t, "kubeconfig", nil), "--local", "--filename", file, "a=b", "--output=json",
			}}.Run(t)
			check := func(file string) lab.Result {
				return certlatch(t, "check", file, "--output=json", "--cluster", lab.InProject("examples/cluster.yaml"))
			}
			if asKubectlReads.Code != 0 {
				t.Logf("kubectl refuses it: %s", asKubectlReads.Output)
				check(file).Expect(t, 2, "form.yaml: it ")
				return
			}
			got, want := findingsIn(t, check(file)), findingsIn(t, check(tempFile(t, "read.json", []byte(asKubectlReads.Stdout))))
			if !slices.Equal(got, want) {
				t.Errorf("got %v\nbut kubectl's reading gives %v", got, want)
			}
		})
	}
}
