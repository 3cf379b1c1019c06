package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestWhatAnUpgradeDoesToTheKubelet(t *testing.T) {
	const head, defaults = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n", "/etc/default/kubelet"
	const dropIn = "/etc/systemd/system/kubelet.service.d/20-own.conf"
	for _, test := range []struct {
		file, content string
		to            uint
		want          rules.Action
		names         string
	}{
		{defaults, `KUBELET_EXTRA_ARGS="--node-ip=192.0.2.1 --register-schedulable=false"`, 34, rules.Deny, "register-schedulable"},
		{defaults, "\ufeffKUBELET_EXTRA_ARGS=--cloud-config /etc/cloud.conf\r\n", 34, rules.Deny, "cloud-config"},
		{dropIn, "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--feature-gates=PodDisruptionConditions=true\"", 34, rules.Deny, "PodDisruptionConditions"},
		{defaults, "# KUBELET_EXTRA_ARGS=--register-schedulable\nKUBELET_EXTRA_ARGS=--node-labels=a--cloud-config # --cloud-config", 34, rules.Allow, ""},
		{dropIn, "ExecStartPre=/bin/other --cloud-config=a", 34, rules.Allow, ""},
		{dropIn, "ExecStartPre=/bin/other \\\n  --cloud-config=a\nRestart=always", 34, rules.Allow, ""},
		{kubeletUnit, "ExecStartPre=/bin/other\nExecStart=/usr/bin/kubelet \\\n  --cloud-config=a", 34, rules.Deny, "cloud-config"},
		{defaults, "KUBELET_EXTRA_ARGS=--pod-infra-container-image=pause", 35, rules.Deny, "pod-infra-container-image"},
		{node.KubeadmFlagsFile, `KUBELET_KUBEADM_ARGS="--pod-infra-container-image=pause"`, 35, rules.Allow, ""},
		{node.KubesprayFlagsFile, "KUBELET_ARGS=\"--v=2 \\\n--cloud-config=/a\"", 34, rules.Warn, "cloud-config"},
		{node.KubeletConfigFile, head + "maxPods: 250\nfailSwapOn: false", 34, rules.Warn, "maxPods"},
		{node.KubeletConfigFile, head + "failSwapOn: false\nsyncFrequency: 0s\nresolvConf: /run/resolv.conf", 34, rules.Allow, ""},
		{"/sys/fs/cgroup/memory/tasks", "", 35, rules.Deny, "cgroup v1"},
		{"/sys/fs/cgroup/memory/tasks", "", 34, rules.Allow, ""},
	} {
		files := map[string]string{node.KubeletConfigFile: head, node.ManifestDir + "kube-apiserver.yaml": apiServerManifest}
		files[test.file] = test.content
		snapshot, _ := readRoot(t, Options{}, files)
		stored := facts.KubeadmObjects{Kubelet: fixture.Must(facts.ReadKubeletConfig(head + "failSwapOn: false"))}
		snapshot.Config.KubernetesVersion = fmt.Sprintf("v1.%d.3", test.to-1)
		snapshot.Facts, snapshot.UpgradeTo = fixture.Surveyed(nil, facts.Running{Kubeadm: stored}), test.to
		results := slices.DeleteFunc(rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, fixture.Founded).Results,
			func(r rules.Result) bool { return r.Rule != "kubelet-settings" })
		if results.Action() != test.want || len(results) > 1 || !strings.Contains(fmt.Sprint(results.Worded()), test.names) {
			t.Errorf("%s: want %s, got %v", test.content, test.want, results.Worded())
		}
	}
}

func TestAKubeletWhoseConfigurationDoesNotParseIsNotSeen(t *testing.T) {
	snapshot, _ := readRoot(t, Options{}, map[string]string{node.KubeletConfigFile: "maxPods: ["})
	if _, isNamed := snapshot.Unread[node.KubeletConfigFile]; !isNamed || snapshot.Kubelet != nil {
		t.Errorf("got %+v and %v", snapshot.Kubelet, snapshot.Unread)
	}
}

func TestAMissingKubeletConfigurationStopsAnUpgrade(t *testing.T) {
	for file, want := range map[string]rules.Action{node.KubeadmFlagsFile: rules.Deny, "/etc/default/kubelet": rules.Allow} {
		snapshot, _ := readRoot(t, Options{}, map[string]string{file: "ARGS=", node.ManifestDir + "kube-apiserver.yaml": apiServerManifest})
		snapshot.UpgradeTo = 35
		results := slices.DeleteFunc(rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, fixture.Founded).Results,
			func(r rules.Result) bool { return r.Rule != "kubelet-settings" })
		if results.Action() != want {
			t.Errorf("with only %s: got %v", file, results.Worded())
		}
	}
}
