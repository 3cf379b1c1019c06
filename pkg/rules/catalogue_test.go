package rules_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

// example is a case for one rule, and a healthy state that looks like it.
type example struct{ failing, healthy rules.Results }

// healthyWrites has a look-alike for each rule of fixture.Faults.
func healthyWrites() map[string]fixture.Fault {
	text := func(more string) fixture.Fault {
		return fixture.Fault{Stored: fixture.KubeadmConfig(good), Proposed: fixture.KubeadmConfig(good + more)}
	}
	edit := func(from, to string) fixture.Fault {
		return fixture.Fault{Stored: fixture.KubeadmConfig(good), Proposed: fixture.KubeadmConfig(strings.ReplaceAll(good, from, to))}
	}
	ca := fixture.NewCA("ca")
	signed := func(more ...string) fixture.Object {
		return fixture.WrittenBy("deploy@master01", fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(more...)}))
	}
	newName := fixture.Fault{Earlier: []fixture.Object{signed(), signed(), signed(), signed(), signed()}, Stored: signed(), Proposed: signed("lb")}
	writes := map[string]fixture.Fault{
		"etcd-cert-node-specific":  edit("node-master01", "client"),
		"etcd-file-unavailable":    edit("/etc/ssl/etcd/ssl/ca.pem", "/opt/unreported/ca.pem"),
		"etcd-cert-key-mismatch":   edit("master01", "master02"),
		"node-specific-address":    text("apiServer: {extraArgs: {bind-address: 0.0.0.0}}"),
		"config-unreadable":        text("apiServer: {extraArgs: {v: '2'}}"),
		"config-invalid-value":     text("networking: {serviceSubnet: 10.96.0.0/16}"),
		"config-ignored-field":     text("# typo: 1"),
		"config-removed":           text("clusterName: immutable"),
		"encryption-dropped":       text("apiServer: {extraArgs: {encryption-provider-config: /etc/kubernetes/pki/seal.yaml}}"),
		"etcd-endpoints-lost":      edit("100.12", "100.13"),
		"etcd-topology-changed":    text("  local: {}"),
		"etcd-trust-changed":       edit("ssl/ca.pem", "ssl//ca.pem"),
		"etcd-data-dir-changed":    text("  local: {dataDir: /data}"),
		"api-endpoint-changed":     edit("api.example.com:6443", "api.example.com"),
		"network-identity-changed": text("networking: {serviceSubnet: 10.96.0.0/13}"),
		"file-not-mounted":         text("apiServer: {extraArgs: {audit-policy-file: /etc/kubernetes/pki/audit.yaml}}"),
		"argument-removed":         text("controllerManager: {extraArgs: {cloud-provider: external}}"),
		"argument-unknown":         text("apiServer: {extraArgs: {audit-log-maxage: '7'}}"),
		"feature-gate-misplaced":   text("featureGates: {RootlessControlPlane: true}"),
		"version-skew":             edit("v1.34.3", "v1.34.4"),
	}
	for _, id := range strings.Fields("cert-replay cert-churn cert-contested san-dropped san-invalid cert-broken wildcard-skew san-unsigned san-missing issuer-changed san-bloat cert-expiring") {
		writes["serving-"+id] = newName
	}
	return writes
}

// changes are a fault, and a healthy state that is close to it.
type changes[T any] struct{ fault, lookAlike func(T) }

// onNodes has the examples of the rules on a node. Each case is the healthy node with one thing changed.
func onNodes() map[string]example {
	type snapshot = *node.Snapshot
	judge := func(change func(snapshot)) rules.Results {
		s := fixture.HealthyNode()
		s.UpgradeTo = 34
		change(s)
		return rules.EvaluateNodeFiles(rules.DefaultPolicy(), s, time.Now()).Results
	}
	const etcdCA, audit = fixture.EtcdDir + "ca.pem", fixture.PKI + "audit.yaml"
	file := func(path string, file node.File) func(snapshot) { return func(s snapshot) { s.Files[path] = file } }
	flag := func(name, value string) func(snapshot) {
		return func(s snapshot) { s.APIServer()[name] = []string{value} }
	}
	kubeletFlag := func(name string) func(snapshot) {
		return func(s snapshot) {
			s.Kubelet = &facts.Kubelet{Flags: map[string]flags.Flags{"/etc/default/kubelet": {name: {""}}}}
		}
	}
	bundle := func(path string) func(snapshot) {
		return func(s snapshot) {
			s.Files[path] = fixture.Holding(s.Files[path].Certificates[0], fixture.NewCA("next").Cert)
		}
	}
	examples := map[string]example{}
	for id, c := range map[string]changes[snapshot]{
		"etcd-file-missing":    {file(etcdCA, node.File{Absence: "is missing"}), file(etcdCA, node.File{Unseen: true})},
		"mounted-file-missing": {file(audit, node.File{Absence: "is missing"}), file(audit, node.File{Unseen: true})},
		"etcd-cert-unusable":   {func(s snapshot) { s.Files[etcdCA] = s.Files[fixture.PKI+"ca.crt"] }, bundle(etcdCA)},
		"etcd-handshake": {
			func(s snapshot) { s.Handshakes[0].Reply = node.RefusedClient },
			func(s snapshot) { s.EtcdUnseen = "its own authentication refused" },
		},
		"node-cert-unusable": {func(s snapshot) { s.Files[fixture.PKI+"apiserver.key"] = s.Files[fixture.PKI+"ca.key"] }, bundle(fixture.PKI + "ca.crt")},
		"node-cert-lacks-name": {
			func(s snapshot) { s.Config.CertSANs = []string{"lb.example.com"} },
			func(s snapshot) { s.Config.CertSANs = []string{"API.example.com"} },
		},
		"kubelet-identity-wrong": {
			func(s snapshot) { s.Kubeconfigs[node.KubeletKubeconfig] = s.Kubeconfigs[node.AdminKubeconfig] },
			func(s snapshot) { s.HostName = "another-name" },
		},
		"etcd-members-wrong": {
			func(s snapshot) { s.Alarms = []string{"NOSPACE"} },
			func(s snapshot) { s.Facts, s.Members = fixture.Facts("master02"), []node.Member{{Name: "etcd1"}} },
		},
		"manifest-shadowed": {
			func(s snapshot) { s.Shadows = map[string][]string{"etcd": {"etcd.yaml.bak"}} },
			func(s snapshot) { s.Pods["kube-vip"] = fixture.Pod(nil) },
		},
		"etcd-manifest-drift": {flag("etcd-servers", "https://198.51.100.10:2379"), flag("etcd-cafile", fixture.EtcdDir+"/ca.pem")},
		"manifest-drift":      {flag("v", "4"), flag("allow-privileged", "True")},
		"config-file-drift": {
			func(s snapshot) { s.FileSettings["clusterName"] = []string{"other"} },
			func(s snapshot) { s.FileSettings["kubernetesVersion"] = []string{"v1.35.0"} },
		},
		"kubelet-settings": {kubeletFlag("register-schedulable"), kubeletFlag("register-node")},
	} {
		examples[id] = example{judge(c.fault), judge(c.lookAlike)}
	}
	return examples
}

// onClusters has the examples of the rules on a whole cluster, made in the same way.
func onClusters() map[string]example {
	type state struct {
		rules.ClusterState
		servers   []facts.Server
		running   facts.Running
		discovery facts.Discovery
	}
	type cluster = *state
	judge := func(change func(cluster)) rules.Results {
		c := &state{servers: fixture.Servers("master01", "master02"), discovery: facts.Discovery{Server: "https://api.example.com:6443"}}
		c.Objects, c.Probes = []*rules.Object{config(good)}, map[string]*facts.Probe{rules.KubeadmConfig: {Replies: []string{"[config-unreadable] a"}}}
		c.Observations, c.UpgradeTo = []rules.Observation{{Length: 3 * time.Second}}, 34
		for i := range c.servers {
			keys := &facts.Keys{Tokens: &facts.Trust{Issues: [][]string{{"a"}}, Accepts: []string{"a"}}, Changed: time.Now().Add(-time.Hour)}
			c.servers[i].Report, c.servers[i].Settings = &facts.Report{Time: time.Now(), Keys: keys}, map[string]string{"cluster-domain": "a"}
		}
		change(c)
		c.Facts = fixture.Surveyed(c.servers, c.running).WithDiscovery(c.discovery)
		return rules.EvaluateCluster(rules.DefaultPolicy(), c.ClusterState, time.Now()).Results
	}
	pod := func(component string, pod facts.Pod) func(cluster) {
		return func(c cluster) { c.servers[1].Pods = map[string]facts.Pod{component: pod} }
	}
	accepts := func(keys ...string) func(cluster) {
		return func(c cluster) { c.servers[1].Report.Keys.Tokens.Accepts = keys }
	}
	announces := func(server string) func(cluster) { return func(c cluster) { c.discovery.Server = server } }
	signings := func(count int) func(cluster) {
		return func(c cluster) {
			for i := range count {
				version := rules.FromSecret(fixture.FixedServing("deploy", "", int64(i), fixture.InDays(365)))
				c.Observations[0].Sightings = append(c.Observations[0].Sightings, rules.Sighting{Object: version, After: time.Duration(i) * time.Second})
			}
		}
	}
	probed := func(replies ...string) func(cluster) {
		return func(c cluster) {
			c.Probes[rules.KubeadmConfig] = &facts.Probe{Replies: replies, Suspect: "No pod is ready."}
		}
	}
	examples := map[string]example{}
	for id, c := range map[string]changes[cluster]{
		"server-keys-differ": {accepts("b"), accepts("a", "b")},
		"server-settings-differ": {
			func(c cluster) { c.servers[1].Settings["cluster-domain"] = "b" },
			func(c cluster) { c.servers[1].Settings["a-newer-setting"] = "b" },
		},
		"cluster-info-stale": {announces("https://old.example.com:6443"), announces("https://API.example.com:6443")},
		"restart-pending":    {pod("kube-apiserver", facts.Pod{Started: fixture.Founded}), pod("kube-apiserver", facts.Pod{Started: time.Now()})},
		"server-down":        {func(c cluster) { c.servers[1].NotReady = true }, pod("kube-apiserver", facts.Pod{Changed: time.Now()})},
		"versions-apart":     {pod("kube-apiserver", facts.Pod{Image: "kube-apiserver:v1.33.4"}), func(c cluster) { c.servers[1].Version = "v1.33.4" }},
		"upgrade-hazard":     {pod("etcd", facts.Pod{Image: "etcd:3.5.21-0"}), pod("etcd", facts.Pod{Image: "etcd:3.5.26-0"})},
		"kubeadm-needs": {
			func(c cluster) { c.servers[1].Unlabelled = true },
			func(c cluster) { c.running.Kubeadm.LacksKubeletConfig = true }, // a hosted control plane
		},
		"write-refused": {
			func(c cluster) {
				c.running.Refusals = []facts.Refusal{{Object: "a Node", By: "webhook a", Message: "no"}}
			},
			func(c cluster) { c.running.Missed = map[facts.Evidence]string{facts.DryRuns: facts.Forbidden} },
		},
		"webhook-not-answering": {probed("another webhook's warning"), probed("would deny: [config-unreadable] a")},
		"serving-loop-running":  {signings(4), signings(2)},
	} {
		examples[id] = example{judge(c.fault), judge(c.lookAlike)}
	}
	return examples
}

// allExamples has a failing case and a healthy one for each rule.
func allExamples() map[string]example {
	examples := onNodes()
	maps.Copy(examples, onClusters())
	for _, fault := range fixture.Faults() {
		if healthy, has := healthyWrites()[fault.Rule]; has && examples[fault.Rule].failing == nil {
			healthy.Rule = fault.Rule
			examples[fault.Rule] = example{judgeFault(fault, ""), judgeFault(healthy, "")}
		}
	}
	return examples
}

func TestEveryRuleHasItsProperties(t *testing.T) {
	examples, pinned := allExamples(), sets.New[string]()
	for _, file := range fixture.Must(filepath.Glob("testdata/released/*/*")) {
		for _, match := range regexp.MustCompile(`([a-z-]+)\.[0-9a-f]{8}\n`).FindAllSubmatch(fixture.Must(os.ReadFile(file)), -1) {
			pinned.Insert(string(match[1]))
		}
	}

	for _, info := range rules.All() {
		t.Run(info.ID, func(t *testing.T) {
			e, has := examples[info.ID]
			failing, healthy := ofRule(info.ID, e.failing), ofRule(info.ID, e.healthy)
			switch {
			case !has || len(failing) == 0:
				t.Fatal("it needs a failing case and a healthy one in this file")
			case len(healthy) > 0:
				t.Errorf("a false alarm: %v", healthy.Worded())
			case failing[0].Override != "" && !pinned.Has(info.ID):
				t.Error("it can be overridden, so it needs a pinned token: run test/pin")
			case info.Summary == "" || info.Doc == "" || len(info.Levels) == 0:
				t.Error("it needs a summary, a text and its levels")
			case !strings.Contains(failing[0].Worded().Advice, "certlatch rules "+info.ID):
				t.Error("its finding does not point at its page")
			case len(rules.QuestionsOf(info.ID)) != 1:
				t.Errorf("it must belong to one question, and belongs to %v", rules.QuestionsOf(info.ID))
			}
		})
	}
}
