package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	goodExample    = "../../examples/kubeadm-config.yaml"
	badExample     = "../../examples/kubeadm-config-bad.yaml"
	clusterExample = "--cluster=../../examples/cluster.yaml"
)

func certlatch(stdin []byte, args ...string) (code int, output string) {
	var out bytes.Buffer
	code = run(append([]string{"certlatch"}, args...), bytes.NewReader(stdin), &out, &out)
	return code, out.String()
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandLine(t *testing.T) {
	audit := "--policy=" + save(t, []byte("mode: audit\nexemptUsers: [alice]"))
	k3sNode := t.TempDir()
	if err := os.MkdirAll(k3sNode+"/etc/rancher/k3s", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args string
		code int
		want string
	}{
		{"check " + goodExample + " " + clusterExample, 0, "allow: no findings"},
		{"check " + goodExample + " " + clusterExample + " -o json", 0, `"findings": []`},
		{"check " + goodExample, 1, "no facts"},
		{"check " + badExample + " " + clusterExample, 1, "deny  kubeadm-config  etcd-cert-node-specific"},
		{"check " + badExample + " " + clusterExample + " --policy ../../examples/policy.yaml", 0, "no findings"},
		{"check " + badExample + " --old " + badExample, 0, "no findings"},
		{"check " + badExample + " --as kubeadm", 0, "kubeadm wrote it"},
		{"check " + badExample + " --as kubeadm --fail-on warn", 1, "0 denied, 1 warned"},
		{"check " + badExample + " " + audit, 1, "1 denied"},
		{"check " + badExample + " " + audit + " --as alice", 0, "exemptUsers"},
		{"check", 2, "takes one FILE"},
		{"check absent.yaml", 2, "absent.yaml: no such file"},
		{"check " + goodExample + " --old .", 2, "is a directory"},
		{"check - --old -", 2, "only one file"},
		{"check " + goodExample + " --cluster " + goodExample, 2, "holds no Node or cluster-info, only ConfigMap/kube-system/kubeadm-config"},
		{"check " + goodExample + " --old ../../examples/cluster.yaml", 2, "holds no stored kubeadm-config"},
		{"check " + goodExample + " --policy " + goodExample, 2, `unknown field "apiVersion"`},
		{"check " + goodExample + " -o yaml", 2, "must be text or json"},
		{"preflight --root absent", 2, "is not a directory"},
		{"preflight --root . --config " + goodExample + " --offline", 0, "about to join"},
		{"check " + badExample + " " + clusterExample + " --policy testdata/inputs/glob-policy.yaml", 0, "no findings"},
		{"preflight --interval 1m", 2, "needs --publish"},
		{"preflight --root " + k3sNode, 2, "node of k3s, and preflight is for kubeadm; run certlatch scan"},
		{"rules", 0, "serving-cert-churn"},
		{"rules etcd-handshake", 0, "etcd cluster is not healthy"},
		{"rules etcd-handshake -o json", 0, `"id": "etcd-handshake"`},
		{"rules etcd", 2, "no rule"},
		{"serve --guard coredns", 2, "is not one of"},
		{"serve --port 0", 2, "between 1 and 65535"},
		{"serve --mode off", 2, "must be enforce or audit"},
		{"serve --policy " + goodExample, 2, "unknown field"},
		{"version", 0, "certlatch dev"},
		{"completion bash", 0, "__start_certlatch"},
		{"__complete rules ver", 0, "version-skew"},
		{"scan --help", 0, "Examples:"},
		{"chek", 2, "Did you mean this? check"},
	} {
		if code, output := certlatch(nil, strings.Fields(test.args)...); code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("certlatch %s: exit %d, want %d with %q:\n%s", test.args, code, test.code, test.want, output)
		}
	}
}

func TestAKubeconfigWithARepeatedNameIsNotPrinted(t *testing.T) {
	const user = "- {name: admin, user: {token: hunter2, client-key-data: aHVudGVyMg==}}\n"
	kubeconfig := "--kubeconfig=" + save(t, []byte("apiVersion: v1\nkind: Config\nusers:\n"+user+user))
	for _, command := range []string{"scan", "scan --all-contexts", "fix", "preflight"} {
		code, output := certlatch(nil, append(strings.Fields(command), kubeconfig)...)
		if code != 2 || !strings.Contains(output, "duplicate name") || strings.Contains(output, "hunter2") || strings.Contains(output, "104 117") {
			t.Errorf("%s: exit %d: %s", command, code, output)
		}
	}
}
