package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

// checked returns each finding of check as "action rule field", sorted.
func checked(t *testing.T, stdin []byte, args ...string) []string {
	t.Helper()
	code, output := certlatch(stdin, append([]string{"check", "-o", "json"}, args...)...)
	var report struct {
		Findings []struct{ Action, Rule, Field string }
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		t.Fatalf("exit %d: %s", code, output)
	}
	var findings []string
	for _, f := range report.Findings {
		findings = append(findings, f.Action+" "+f.Rule+" "+f.Field)
	}
	slices.Sort(findings)
	return findings
}

func TestWhatDependsOnTheReleaseOrOnAnotherTool(t *testing.T) {
	for file, want := range map[string][]string{
		"capi-placeholder":   {"warn config-invalid-value apiServer.certSANs"},
		"flexvolume-on-1.36": {"warn file-not-mounted controllerManager.extraArgs.cloud-config"},
		"issuer-order":       {"warn network-identity-changed apiServer.extraArgs.service-account-issuer"},
		"kamaji":             nil,
		"too-new-for-1.32":   {"deny config-invalid-value encryptionAlgorithm", "warn config-ignored-field etcd.external.httpEndpoints"},
		"v1-on-1.35":         {"deny config-unreadable apiVersion"},
		"v1beta3-on-1.36":    {"warn config-unreadable apiVersion"},
	} {
		if got := checked(t, nil, "testdata/upstream/"+file+".yaml"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestNoCheckIsOffUpToTheNewestRelease(t *testing.T) {
	file := string(fixture.Must(os.ReadFile("testdata/upstream/checks-off-on-1.35.yaml")))
	want := []string{
		"deny config-invalid-value encryptionAlgorithm",
		"deny config-invalid-value networking.serviceSubnet",
		"warn feature-gate-misplaced featureGates.SidecarContainers",
	}
	for _, version := range []string{"v1.34.3", "v1.35.2", "v1.36.0", "v1.37.0"} {
		if got := checked(t, []byte(strings.Replace(file, "v1.35.2", version, 1)), "-"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", version, got)
		}
	}
}

func TestAWildcardIsFineWhereEveryServerRecordsIt(t *testing.T) {
	nodes := string(fixture.Must(os.ReadFile("testdata/upstream/wildcard-nodes.yaml")))
	for version, want := range map[string]bool{"v1.34.10": false, "v1.34.9": true} {
		cluster := save(t, []byte(strings.Replace(nodes, "v1.34.10", version, 1)))
		got := checked(t, nil, "testdata/upstream/wildcard-skew.yaml", "--cluster", cluster)
		if strings.Contains(fmt.Sprint(got), "serving-wildcard-skew") != want {
			t.Errorf("with a server on %s: %q", version, got)
		}
	}
}

func TestRaisingTheVersionAnswersForTheArgumentsThatItBreaks(t *testing.T) {
	config := func(version, more string) []byte {
		return fixture.JSON(fixture.KubeadmConfig("apiVersion: kubeadm.k8s.io/v1beta4\nkubernetesVersion: " + version +
			"\napiServer: {extraArgs: [{name: cloud-provider, value: external}]}\n" + more))
	}
	const finding = " argument-removed apiServer.extraArgs.cloud-provider"
	for _, test := range []struct{ name, from, to, more, writer, want string }{
		{"the minor that removes it", "v1.32.3", "v1.33.0", "", "kubectl-edit", "deny"},
		{"the same, by kubeadm", "v1.32.3", "v1.33.0", "", "kubeadm", "warn"},
		{"a patch", "v1.33.0", "v1.33.4", "", "kubectl-edit", "warn"},
		{"an unrelated edit", "v1.33.0", "v1.33.0", "clusterName: orchard", "kubectl-edit", "warn"},
	} {
		got := checked(t, config(test.to, test.more), "-", "--old", save(t, config(test.from, "")), "--as", test.writer)
		if !slices.Equal(got, []string{test.want + finding}) {
			t.Errorf("%s: got %q, want %s", test.name, got, test.want)
		}
	}
}
