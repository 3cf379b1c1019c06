package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

func storedOn(version, more string) []byte {
	return fixture.JSON(fixture.KubeadmConfig("apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nkubernetesVersion: " + version +
		"\netcd: {external: {endpoints: ['http://192.0.2.20:2379']}}\n" + more))
}

const cloudProvider = "apiServer: {extraArgs: {cloud-provider: external}}\n"

func TestCheckForAComingUpgrade(t *testing.T) {
	removed := save(t, storedOn("v1.32.3", cloudProvider))
	for _, test := range []struct {
		file, flags string
		code        int
		want        string
	}{
		{removed, "", 0, "no findings"},
		{removed, "--to v1.32.9", 0, "no findings"},
		{removed, "--to next", 1, "argument-removed"},
		{removed, "--to 1.35", 1, "kube-apiserver 1.35"},
		{removed, "--to next --old " + removed, 1, "1 denied"},
		{removed, "--to next --as kubeadm", 0, "kubeadm wrote it"},
		{removed, "--to 1.99", 1, "Kubernetes up to"},
		{removed, "--to 1.31", 2, "v1.32.3"},
		{removed, "--to soon", 2, "soon"},
		{removed, "--to=", 2, "is not a release of Kubernetes"},
		{save(t, storedOn("v1.33.0", cloudProvider)), "--to next", 1, "1 denied"},
		{save(t, storedOn("v1.99.0", "")), "", 1, "Kubernetes up to"},
		{save(t, storedOn("stable", cloudProvider)), "--to next", 0, "Name the release"},
		{save(t, storedOn("stable", cloudProvider)), "--to 1.33", 1, "removed in 1.33"},
		// Only the first step has to read the stored API version.
		{save(t, storedOn("v1.35.0", "")), "--to 1.37", 1, "versions-apart"},
		{save(t, storedOn("v1.35.0", "")), "--to 1.37", 1, "1 denied, 0 warned"},
		{save(t, storedOn("v1.35.0", "")), "--to 1.36", 0, "no findings"},
		{save(t, storedOn("v1.36.0", "")), "--to next", 1, "1 denied, 0 warned"},
		{save(t, fixture.JSON(fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()}))), "--to next", 0, "Not checked:"},
	} {
		code, output := certlatch(nil, append([]string{"check", test.file}, strings.Fields(test.flags)...)...)
		if code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("%q: exit %d, want %d and %q:\n%s", test.flags, code, test.code, test.want, output)
		}
	}
}

// rootRunning returns a node that has only a manifest with this command.
func rootRunning(t *testing.T, component string, flags ...string) string {
	t.Helper()
	root := t.TempDir()
	manifest := filepath.Join(root, "etc/kubernetes/manifests", component+".yaml")
	pod := "apiVersion: v1\nkind: Pod\nspec: {containers: [{command: " + string(fixture.JSON(append([]string{component}, flags...))) + "}]}\n"
	if os.MkdirAll(filepath.Dir(manifest), 0o700) != nil || os.WriteFile(manifest, []byte(pod), 0o600) != nil {
		t.Fatal("cannot write", manifest)
	}
	return root
}

func TestPreflightForAComingUpgrade(t *testing.T) {
	const stored, timeout = "controllerManager: {extraArgs: {pod-eviction-timeout: 1m}}\n", "--pod-eviction-timeout=1m"
	for _, test := range []struct {
		name, version, more, flag, to string
		code                          int
		want                          string
	}{
		{"stored and running, today", "v1.26.3", stored, timeout, "1.26", 0, "no known blocker"},
		{"stored and running", "v1.26.3", stored, timeout, "next", 1, "blocked by 1 finding"},
		{"only in the manifest", "v1.26.3", "", timeout, "next", 0, "warn  node  argument-removed"},
		{"kubeadm's own, and a minor that is skipped", "v1.22.4", "", "--port=0", "1.24", 1, "blocked by 1 finding"},
		{"an older target", "v1.26.3", stored, timeout, "1.25", 2, "--to: 1.25 is older"},
	} {
		code, output := certlatch(storedOn(test.version, test.more),
			"preflight", "--offline", "--config", "-", "--root", rootRunning(t, "kube-controller-manager", test.flag), "--to", test.to)
		if code != test.code || !strings.Contains(output, test.want) {
			t.Errorf("%s: exit %d, want %d and %q:\n%s", test.name, code, test.code, test.want, output)
		}
	}
}
