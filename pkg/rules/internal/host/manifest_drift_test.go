package host_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestManifestDrift(t *testing.T) {
	having := func(stored, component string, pod facts.Pod) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			s.Config = kubeadmconfig.Read("apiVersion: kubeadm.k8s.io/v1beta4\nkubernetesVersion: v1.34.3\n" + stored)
			s.Self = []string{"master02", "192.0.2.11"}
			s.Pods = map[string]facts.Pod{component: pod}
		}
	}
	on := func(version, component string, pod facts.Pod) func(*node.Snapshot) {
		return func(s *node.Snapshot) {
			having("", component, pod)(s)
			s.Config.KubernetesVersion = version
		}
	}
	flag := func(name string, values ...string) facts.Pod {
		return facts.Pod{Flags: map[string][]string{name: values}}
	}
	newer := flag("novelty", "true")
	newer.Image = "registry.example.com:5000/kube-apiserver:v1.99.0@sha256:00"
	const issuers = "apiServer: {extraArgs: [{name: service-account-issuer, value: a}, {name: service-account-issuer, value: b}]}"

	testRule(t, "manifest-drift", []state{
		{name: "no manifests"},
		{name: "added by hand", change: having("", "kube-scheduler", flag("v", "4")), want: rule.Warn, says: "will drop it. To keep it, store v with that value in scheduler.extraArgs"},
		{name: "a default changed", change: having("", "kube-scheduler", flag("bind-address", "0.0.0.0")), want: rule.Warn, says: "will make it 127.0.0.1"},
		{name: "a pod range by hand", change: having("", "kube-controller-manager", flag("cluster-cidr", "10.1.0.0/16")), want: rule.Warn, says: "as networking.podSubnet"},
		{name: "left from a restore", change: having("", "etcd", flag("force-new-cluster", "true")), want: rule.Warn, says: "every member would start a cluster of its own. Let it go"},
		{name: "its own address", change: having("", "kube-scheduler", flag("bind-address", "192.0.2.11")), want: rule.Warn, says: "Only a kubeadm patch"},
		{name: "its own address in a list", change: having("", "etcd", flag("listen-metrics-urls", "http://127.0.0.1:2381,http://192.0.2.11:2381")),
			want: rule.Warn, says: "Only a kubeadm patch"},
		{name: "authorizers as kubeadm orders them", change: having("", "kube-apiserver", flag("authorization-mode", "Node,RBAC"))},
		{name: "authorizers in another order", change: having("", "kube-apiserver", flag("authorization-mode", "RBAC,Node")), want: rule.Warn},
		{name: "repeated, as stored", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "a", "b"))},
		{name: "repeated once more", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "a", "b", "c")), want: rule.Warn},
		{name: "two key files", change: having("", "kube-apiserver", flag("service-account-key-file", "/new.pub", "/old.pub")), want: rule.Warn,
			says: "every control-plane node has what it names, because all of them would get it. To keep it, store one service-account-key-file entry for each value"},
		{name: "two key files, stored with a comma", change: having("apiServer: {extraArgs: [{name: service-account-key-file, value: '/a,/b'}]}", "kube-apiserver",
			flag("service-account-key-file", "/a", "/b")), want: rule.Warn, says: "will make it /a,/b"},
		{name: "issuers in an order that kubeadm will not keep", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "b", "a")), want: rule.Warn, says: "sorts the values"},
		{name: "address types in another order", change: having("", "kube-apiserver", flag("kubelet-preferred-address-types", "Hostname,InternalIP,ExternalIP")), want: rule.Warn},
		{name: "plugins in another order", change: having("apiServer: {extraArgs: [{name: enable-admission-plugins, value: 'A,B'}]}", "kube-apiserver", flag("enable-admission-plugins", "B", "A"))},
		{name: "stored and not running", change: having("apiServer: {extraArgs: [{name: encryption-provider-config, value: /seal.yaml}]}", "kube-apiserver", flag("secure-port", "6443")),
			want: rule.Warn, says: "--encryption-provider-config: It is stored as /seal.yaml, but this node runs without it until the next upgrade. Do not take encryption-provider-config away"},
		{name: "stored, and no such manifest", change: having("scheduler: {extraArgs: [{name: v, value: '2'}]}", "kube-apiserver", flag("secure-port", "6443"))},
		{name: "a member that joined", change: having("", "etcd", flag("initial-cluster-state", "existing"))},
		{name: "an external CA", change: having("", "kube-controller-manager", flag("cluster-signing-key-file", ""))},
		{name: "another check's", change: having("", "kube-apiserver", flag("etcd-servers", "a"))},
		{name: "the port that kubeadm 1.22 closes", change: on("v1.22.4", "kube-scheduler", flag("port", "0"))},
		{name: "a flag that the next release refuses", change: on("v1.23.4", "kube-scheduler", flag("port", "10251")), want: rule.Warn,
			says: "will make it 0. From 1.24 kube-scheduler exits on it. Let it go"},
		{name: "a gate that the next release refuses", change: on("v1.24.4", "kube-scheduler", flag("feature-gates", "ServiceLBNodePortControl=false")), want: rule.Warn, says: "Let it go"},
		{name: "a flag that a later release refuses", change: on("v1.30.4", "kube-apiserver", flag("cloud-provider", "external")), want: rule.Warn,
			says: "From 1.33 kube-apiserver exits on it. To keep it, store"},
		{name: "the flexvolume mount of an earlier kubeadm", change: on("v1.36.0", "kube-controller-manager", facts.Pod{Mounts: []kubeadmconfig.Mount{{Name: "flexvolume-dir", HostPath: "/a", MountPath: "/a"}}})},
		{name: "a newer kubeadm", change: having("", "kube-apiserver", newer), want: rule.Warn, says: "a newer one may have written this itself"},
		{name: "a volume that cannot be stored", change: having("", "kube-apiserver", facts.Pod{Mounts: []kubeadmconfig.Mount{{Name: "tmp", MountPath: "/tmp"}}}), want: rule.Warn, says: "Only a kubeadm patch"},
	})
}

func TestManifestsAreWrittenAgainOnlyIfWhatIsStoredWouldRun(t *testing.T) {
	const harmless = "kubernetesVersion: v1.34.3\nscheduler: {extraArgs: [{name: v, value: '2'}]}\n"
	for name, test := range map[string]struct {
		stored string
		known  facts.Facts
		says   string
	}{
		"a harmless flag":             {stored: harmless, says: "kubeadm upgrade node phase control-plane"},
		"a flag that is gone":         {stored: harmless + "apiServer: {extraArgs: [{name: cloud-provider, value: external}]}", says: "argument-removed would object"},
		"a file that no mount covers": {stored: harmless + "apiServer: {extraArgs: [{name: audit-policy-file, value: /srv/audit.yaml}]}", says: "would object"},
		"an older release":            {stored: strings.Replace(harmless, "34.3", "33.4", 1), says: "does not run the stored release"},
		"Nodes that were not read":    {stored: harmless, known: fixture.Missing(fixture.Facts(), facts.Nodes), says: "not everything could be read"},
	} {
		snapshot := fixture.Must(node.NewSnapshot("apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n" + test.stored))
		snapshot.Facts = test.known
		for _, component := range snapshot.Config.Components()[:3] {
			snapshot.Pods[component.Name] = facts.Pod{Image: component.Name + ":v1.34.3", Flags: map[string][]string{}}
		}
		var said string
		for _, result := range rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results.Problems() {
			said += fmt.Sprintln(result.Advice, result.Script)
		}
		if !strings.Contains(said, test.says) || strings.Contains(said, "kubeadm upgrade node") != (name == "a harmless flag") {
			t.Errorf("%s: got %s", name, said)
		}
	}
}
