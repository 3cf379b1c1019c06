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

// onNodes has the examples of the rules on a node. Each case is the healthy node with one thing changed.
func onNodes() map[string]example {
	judge := func(change func(*node.Snapshot)) rules.Results {
		snapshot := fixture.HealthyNode()
		change(snapshot)
		return rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results
	}
	examples := map[string]example{}
	for id, plant := range map[string]func(*node.Snapshot){
		"etcd-file-missing":      func(s *node.Snapshot) { s.Files[fixture.EtcdDir+"ca.pem"] = node.File{Absence: "is missing"} },
		"mounted-file-missing":   func(s *node.Snapshot) { s.Files[fixture.PKI+"audit.yaml"] = node.File{Absence: "is missing"} },
		"etcd-cert-unusable":     func(s *node.Snapshot) { s.Files[fixture.EtcdDir+"ca.pem"] = s.Files[fixture.PKI+"ca.crt"] },
		"etcd-handshake":         func(s *node.Snapshot) { s.Handshakes[0].Reply = node.RefusedClient },
		"node-cert-unusable":     func(s *node.Snapshot) { s.Files[fixture.PKI+"apiserver.key"] = s.Files[fixture.PKI+"ca.key"] },
		"node-cert-lacks-name":   func(s *node.Snapshot) { s.Config.CertSANs = []string{"lb.example.com"} },
		"kubelet-identity-wrong": func(s *node.Snapshot) { s.Kubeconfigs[node.KubeletKubeconfig] = s.Kubeconfigs[node.AdminKubeconfig] },
		"etcd-members-wrong":     func(s *node.Snapshot) { s.Alarms = []string{"NOSPACE"} },
		"manifest-shadowed":      func(s *node.Snapshot) { s.Shadows = map[string][]string{"etcd": {"etcd.yaml.bak"}} },
		"etcd-manifest-drift":    func(s *node.Snapshot) { s.APIServer()["etcd-servers"] = []string{"https://198.51.100.10:2379"} },
		"manifest-drift":         func(s *node.Snapshot) { s.APIServer()["v"] = []string{"4"} },
		"config-file-drift":      func(s *node.Snapshot) { s.FileSettings["clusterName"] = []string{"other"} },
	} {
		examples[id] = example{judge(plant), judge(func(*node.Snapshot) {})}
	}
	return examples
}

// onClusters has the examples of the rules on a whole cluster, made in the same way.
func onClusters() map[string]example {
	type cluster struct {
		rules.ClusterState
		servers   []facts.Server
		discovery facts.Discovery
	}
	judge := func(change func(*cluster)) rules.Results {
		c := &cluster{servers: fixture.Servers("master01", "master02"), discovery: facts.Discovery{Server: "https://api.example.com:6443"}}
		c.Objects, c.Probes = []*rules.Object{config(good)}, map[string]*facts.Probe{rules.KubeadmConfig: {Replies: []string{"[config-unreadable] a"}}}
		c.Observations = []rules.Observation{{Length: 3 * time.Second}}
		for i := range c.servers {
			keys := &facts.Keys{Tokens: &facts.Trust{Issues: [][]string{{"a"}}, Accepts: []string{"a"}}, Changed: time.Now().Add(-time.Hour)}
			c.servers[i].Report, c.servers[i].Settings = &facts.Report{Time: time.Now(), Keys: keys}, map[string]string{"cluster-domain": "a"}
		}
		change(c)
		c.Facts = facts.NewFacts(c.servers, fixture.Founded).WithDiscovery(c.discovery)
		return rules.EvaluateCluster(rules.DefaultPolicy(), c.ClusterState, time.Now()).Results
	}
	examples := map[string]example{}
	for id, plant := range map[string]func(*cluster){
		"server-keys-differ":     func(c *cluster) { c.servers[1].Report.Keys.Tokens.Accepts = []string{"b"} },
		"server-settings-differ": func(c *cluster) { c.servers[1].Settings["cluster-domain"] = "b" },
		"cluster-info-stale":     func(c *cluster) { c.discovery.Server = "https://old.example.com:6443" },
		"restart-pending": func(c *cluster) {
			c.servers[0].Pods = map[string]facts.Pod{"kube-apiserver": {Started: fixture.Founded}}
		},
		"server-down": func(c *cluster) { c.servers[1].NotReady = true },
		"versions-apart": func(c *cluster) {
			c.servers[1].Pods = map[string]facts.Pod{"kube-apiserver": {Image: "kube-apiserver:v1.33.4"}}
		},
		"kubeadm-needs":         func(c *cluster) { c.servers[1].Unlabelled = true },
		"webhook-not-answering": func(c *cluster) { c.Probes[rules.KubeadmConfig] = &facts.Probe{Suspect: "No pod is ready."} },
		"serving-loop-running": func(c *cluster) {
			for i := range 4 {
				version := rules.FromSecret(fixture.FixedServing("deploy", "", int64(i), fixture.InDays(365)))
				c.Observations[0].Sightings = append(c.Observations[0].Sightings, rules.Sighting{Object: version, After: time.Duration(i) * time.Second})
			}
		},
	} {
		examples[id] = example{judge(plant), judge(func(*cluster) {})}
	}
	return examples
}

func TestEveryRuleHasItsProperties(t *testing.T) {
	examples, pinned := onNodes(), sets.New[string]()
	maps.Copy(examples, onClusters())
	for _, fault := range fixture.Faults() {
		if healthy, has := healthyWrites()[fault.Rule]; has && examples[fault.Rule].failing == nil {
			healthy.Rule = fault.Rule
			examples[fault.Rule] = example{judgeFault(fault, ""), judgeFault(healthy, "")}
		}
	}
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
			case failing[0].Worded().Advice == "":
				t.Error("its finding does not say what to do")
			}
		})
	}
}
