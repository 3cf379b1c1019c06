package host_test

import (
	"slices"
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
		{name: "added by hand", change: having("", "kube-scheduler", flag("v", "4")), want: rule.Warn, says: "--v: It is 4"},
		{name: "a default changed", change: having("", "kube-scheduler", flag("bind-address", "0.0.0.0")), want: rule.Warn, says: "will make it 127.0.0.1"},
		{name: "a pod range by hand", change: having("", "kube-controller-manager", flag("cluster-cidr", "10.1.0.0/16")), want: rule.Warn, says: "10.1.0.0/16"},
		{name: "left from a restore", change: having("", "etcd", flag("force-new-cluster", "true")), want: rule.Warn, says: "every member would start a cluster of its own"},
		{name: "its own address", change: having("", "kube-scheduler", flag("bind-address", "192.0.2.11")), want: rule.Warn, says: "Do not store one node's value"},
		{name: "its own address in a list", change: having("", "etcd", flag("listen-metrics-urls", "http://127.0.0.1:2381,http://192.0.2.11:2381")),
			want: rule.Warn, says: "Do not store one node's value"},
		{name: "authorizers as kubeadm orders them", change: having("", "kube-apiserver", flag("authorization-mode", "Node,RBAC"))},
		{name: "authorizers in another order", change: having("", "kube-apiserver", flag("authorization-mode", "RBAC,Node")), want: rule.Warn},
		{name: "repeated, as stored", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "a", "b"))},
		{name: "repeated once more", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "a", "b", "c")), want: rule.Warn},
		{name: "two key files", change: having("", "kube-apiserver", flag("service-account-key-file", "/new.pub", "/old.pub")), want: rule.Warn,
			says: "/new.pub and /old.pub"},
		{name: "two key files, stored with a comma", change: having("apiServer: {extraArgs: [{name: service-account-key-file, value: '/a,/b'}]}", "kube-apiserver",
			flag("service-account-key-file", "/a", "/b")), want: rule.Warn, says: "will make it /a,/b"},
		{name: "issuers in an order that kubeadm will not keep", change: having(issuers, "kube-apiserver", flag("service-account-issuer", "b", "a")), want: rule.Warn, says: "sorts the values"},
		{name: "address types in another order", change: having("", "kube-apiserver", flag("kubelet-preferred-address-types", "Hostname,InternalIP,ExternalIP")), want: rule.Warn},
		{name: "plugins in another order", change: having("apiServer: {extraArgs: [{name: enable-admission-plugins, value: 'A,B'}]}", "kube-apiserver", flag("enable-admission-plugins", "B", "A"))},
		{name: "stored and not running", change: having("apiServer: {extraArgs: [{name: encryption-provider-config, value: /seal.yaml}]}", "kube-apiserver", flag("secure-port", "6443")),
			want: rule.Warn, says: "--encryption-provider-config: It is stored as /seal.yaml"},
		{name: "stored, and no such manifest", change: having("scheduler: {extraArgs: [{name: v, value: '2'}]}", "kube-apiserver", flag("secure-port", "6443"))},
		{name: "a member that joined", change: having("", "etcd", flag("initial-cluster-state", "existing"))},
		{name: "an external CA", change: having("", "kube-controller-manager", flag("cluster-signing-key-file", ""))},
		{name: "another check's", change: having("", "kube-apiserver", flag("etcd-servers", "a"))},
		{name: "the port that kubeadm 1.22 closes", change: on("v1.22.4", "kube-scheduler", flag("port", "0"))},
		{name: "a flag that the next release refuses", change: on("v1.23.4", "kube-scheduler", flag("port", "10251")), want: rule.Warn,
			says: "From 1.24 kube-scheduler exits on"},
		{name: "a gate that the next release refuses", change: on("v1.24.4", "kube-scheduler", flag("feature-gates", "ServiceLBNodePortControl=false")), want: rule.Warn, says: "ServiceLBNodePortControl"},
		{name: "a flag that a later release refuses", change: on("v1.30.4", "kube-apiserver", flag("cloud-provider", "external")), want: rule.Warn,
			says: "From 1.33 kube-apiserver exits on"},
		{name: "the flexvolume mount of an earlier kubeadm", change: on("v1.36.0", "kube-controller-manager", facts.Pod{Mounts: []kubeadmconfig.Mount{{Name: "flexvolume-dir", HostPath: "/a", MountPath: "/a"}}})},
		{name: "a dead gate beside a live one", change: on("v1.33.4", "kube-scheduler", flag("feature-gates", "PodDisruptionConditions=true,QOSReserved=true")),
			want: rule.Warn, says: "QOSReserved=true would still work"},
		{name: "three stored flags that do not run yet", want: rule.Warn, says: "kube-scheduler.yaml: profiling, v and vmodule are stored", change: having(
			"scheduler: {extraArgs: [{name: v, value: '2'}, {name: vmodule, value: a=1}, {name: profiling, value: 'false'}]}", "kube-scheduler", flag("leader-elect", "true"))},
		{name: "a flag that a patch sets", change: func(s *node.Snapshot) {
			having("", "kube-scheduler", flag("bind-address", "192.0.2.11"))(s)
			s.Patches = &facts.Patches{Parts: map[string][]string{"kube-scheduler": {facts.FlagPart("bind-address")}}}
		}},
		{name: "a variable with a password in a flag", change: having("", "kube-scheduler", flag("hook", "PASSWORD=hunter2 run")), want: rule.Warn, says: "(not shown)"},
		{name: "a newer kubeadm", change: having("", "kube-apiserver", newer), want: rule.Warn, says: "a newer one may have written this itself"},
		{name: "a volume that cannot be stored", change: having("", "kube-apiserver", facts.Pod{Mounts: []kubeadmconfig.Mount{{Name: "tmp", MountPath: "/tmp"}}}), want: rule.Warn, says: "no host path"},
	})
}

func TestWhoIsAtFaultWhenTheServiceRangesDiffer(t *testing.T) {
	ranges := func(stored, running, service string) func(*node.Snapshot) {
		return kubeadms(func(s *node.Snapshot) {
			s.Config = s.Config.WithField("networking.serviceSubnet", stored)
			s.APIServer()["service-cluster-ip-range"] = []string{running}
			s.Facts = fixture.Surveyed(nil, facts.Running{ServiceAddress: service})
		})
	}
	const right, wrong, service = "10.96.0.0/12", "10.32.0.0/12", "10.96.0.1"
	const blamesStored = "networking.serviceSubnet: kubeadm-config has 10.32.0.0/12"
	testRule(t, "manifest-drift", []state{
		{name: "a wrong one is stored", change: ranges(wrong, right, ""), want: rule.Warn, says: blamesStored},
		{name: "and was upgraded to", change: ranges(wrong, wrong, service), want: rule.Warn, says: blamesStored},
		{name: "and was taken back", change: ranges(right, wrong, ""), want: rule.Warn, says: "--service-cluster-ip-range: It is 10.32.0.0/12"},
		{name: "a wider one", change: ranges("10.96.0.0/11", right, service), want: rule.Warn, says: "--service-cluster-ip-range"},
	})
	testRule(t, "node-cert-lacks-name", []state{{name: "the certificate is not at fault", change: ranges(wrong, wrong, service)}})
}

func TestLostDataIsCertainOnlyIfNoPatchCanHaveBeenMissed(t *testing.T) {
	withoutNodes := fixture.Missing(facts.Facts{}, facts.Nodes)
	for name, test := range map[string]struct {
		known   facts.Facts
		patches *facts.Patches
		blocks  bool
	}{
		"the Nodes were read":                 {fixture.Facts("master02"), nil, true},
		"they were not asked for":             {facts.OfUnreadCluster(facts.NotAsked), nil, true},
		"they were not":                       {withoutNodes, nil, false},
		"they were not, but the patches were": {withoutNodes, &facts.Patches{}, true},
	} {
		snapshot := fixture.Must(node.NewSnapshot("apiVersion: kubeadm.k8s.io/v1beta4\nkubernetesVersion: v1.33.4\n"))
		snapshot.Facts, snapshot.Patches, snapshot.UpgradeTo = test.known, test.patches, 34
		etcd := fixture.Pod(map[string]string{"data-dir": "/srv/etcd"})
		etcd.Mounts = []kubeadmconfig.Mount{{Name: "etcd-data", HostPath: "/srv/etcd", MountPath: "/srv/etcd"}}
		snapshot.Pods = map[string]facts.Pod{
			kubeadmconfig.Etcd:      etcd,
			kubeadmconfig.APIServer: fixture.Pod(map[string]string{"encryption-provider-config": "/etc/kubernetes/pki/seal.yaml"}),
		}

		var actions []rules.Action
		for _, result := range rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results {
			if strings.Contains(result.Value, "/srv/etcd") || strings.Contains(result.Field, "encryption-provider-config") {
				actions = append(actions, result.Action)
			}
		}
		want := map[bool]rules.Action{true: rules.Deny, false: rules.Warn}[test.blocks]
		if !slices.Equal(actions, []rules.Action{want, want, want}) {
			t.Errorf("%s: the two flags and the volume got %v", name, actions)
		}
	}
}
