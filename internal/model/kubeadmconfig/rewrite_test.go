package kubeadmconfig

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestSetEtcdPairChangesNoOtherByte(t *testing.T) {
	const cert, key = "/etc/ssl/etcd/ssl/node-b.pem", "/etc/ssl/etcd/ssl/node-b-key.pem"
	// NAME marks the two places that must change.
	marked := edit("node-a", "node-NAME")
	asJSON := string(must(yaml.YAMLToJSON([]byte(marked))))
	for name, text := range map[string]string{
		"YAML":                    marked,
		"CRLF and quotes":         strings.NewReplacer("\n", " \r\n", "File: ", "File:   '", ".pem", ".pem'").Replace(marked),
		"JSON":                    asJSON,
		"JSON with escapes":       strings.ReplaceAll(asJSON, "/", `\/`),
		"the path in comments":    "# /etc/ssl/etcd/ssl/node-a.pem\n" + marked + "# /etc/ssl/etcd/ssl/node-a-key.pem",
		"the path in an argument": strings.Replace(marked, "etcd:", "apiServer: {extraArgs: {etcd-certfile: /etc/ssl/etcd/ssl/node-a.pem}}\netcd:", 1),
		"a repeated key":          strings.Replace(marked, "    caFile", "    certFile: /etc/ssl/etcd/ssl/node-a.pem\n    caFile", 1),
		"a second document":       marked + "---\n" + base,
	} {
		got, err := SetEtcdPair(strings.ReplaceAll(text, "NAME", "a"), cert, key)
		if want := strings.ReplaceAll(text, "NAME", "b"); got != want {
			t.Errorf("%s: %v, got:\n%s\nwant:\n%s", name, err, got, want)
		}
	}

	for name, text := range map[string]string{
		"an anchor that an argument shares": edit("certFile: ", "certFile: &cert ") + "apiServer: {extraArgs: {etcd-certfile: *cert}}",
		"no key":                            edit("keyFile", "#"),
		"unreadable":                        base + "\toops",
	} {
		if got, err := SetEtcdPair(text, cert, key); err == nil {
			t.Errorf("%s: got:\n%s", name, got)
		}
	}
}
