package agreement_test

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

// cluster is three kubeadm servers with stacked etcd, as the API and the servers themselves show them. No node reports.
type cluster struct {
	config, to string
	servers    []facts.Server
	running    facts.Running
	discovery  facts.Discovery
}

var (
	clusterCA = fixture.NewCA("kubernetes")
	longAgo   = now.Add(-time.Hour)
)

func newCluster() *cluster {
	c := &cluster{
		config:  "apiVersion: kubeadm.k8s.io/v1beta4\nkubernetesVersion: v1.33.4\ncontrolPlaneEndpoint: api.example.com:6443\n",
		servers: fixture.Servers("cp1", "cp2", "cp3"),
		running: facts.Running{
			Pods: map[string]map[string]facts.Pod{}, Answers: map[string]*facts.Answer{}, Kubelets: map[uint][]string{31: {"worker1"}, 33: {"cp1"}},
		},
		discovery: facts.Discovery{Server: "https://api.example.com:6443", CAs: []*x509.Certificate{clusterCA.Cert}},
	}
	for i := range c.servers {
		server := &c.servers[i]
		server.Version, server.CRISocket, server.Runtime = "v1.33.4", "unix:///run/containerd/containerd.sock", "containerd://2.0.5"
		api := fixture.Pod(map[string]string{
			"advertise-address": server.Addresses[0], "tls-cert-file": fixture.PKI + "apiserver.crt", "tls-private-key-file": fixture.PKI + "apiserver.key",
			"etcd-servers": "https://127.0.0.1:2379", "etcd-cafile": fixture.PKI + "etcd/ca.crt",
			"etcd-certfile": fixture.PKI + "apiserver-etcd-client.crt", "etcd-keyfile": fixture.PKI + "apiserver-etcd-client.key",
		})
		c.running.Pods[server.Name] = map[string]facts.Pod{"kube-apiserver": api, "kube-controller-manager": fixture.Pod(nil), "kube-scheduler": fixture.Pod(nil), "etcd": fixture.Pod(nil)}
		c.pods(server.Name, "", func(p *facts.Pod) {
			p.Image, p.Address, p.Changed = "image:v1.33.4", server.Addresses[0]+":6443", longAgo
		})
		c.running.Answers[server.Name] = &facts.Answer{TokenKeys: []string{"a"}, Encryption: "a"}
		c.serves(i, clusterCA, 365)
	}
	return c
}

// pods changes one component's pod on a node, or all of them.
func (c *cluster) pods(node, component string, change func(*facts.Pod)) {
	for name, pod := range c.running.Pods[node] {
		if component == "" || name == component {
			change(&pod)
			c.running.Pods[node][name] = pod
		}
	}
}

func (c *cluster) serves(i int, ca *fixture.Pair, days int, more ...string) {
	server := c.servers[i]
	leaf := fixture.Leaf{Names: append(more, server.Name, server.Addresses[0], "kubernetes", "api.example.com"), NotAfter: fixture.InDays(days)}
	c.running.Answers[server.Name].Served = []*x509.Certificate{ca.Issue(leaf).Cert}
}

func (c *cluster) upgrade(node, version string) {
	c.pods(node, "", func(p *facts.Pod) { p.Image = "image:" + version })
}

// runs makes a version the stored one, and that of every pod and kubelet.
func (c *cluster) runs(version string) {
	c.config = strings.Replace(c.config, "v1.33.4", version, 1)
	for i, server := range c.servers {
		c.upgrade(server.Name, version)
		c.servers[i].Version = version
	}
}

// found has each result of scan --to next as "action rule nodes".
func (c *cluster) found() (summary string, messages string) {
	stored := rules.FromConfigMap(fixture.KubeadmConfig(c.config))
	state := rules.ClusterState{Facts: fixture.Surveyed(c.servers, c.running).WithDiscovery(c.discovery), Objects: []*rules.Object{stored}}
	state.UpgradeTo, _, _ = rules.Target(cmp.Or(c.to, "next"), state.OldestVersion(), "")
	return summarize(rules.EvaluateCluster(rules.DefaultPolicy(), state, now).Results)
}

func summarize(results rules.Results) (summary, messages string) {
	var parts []string
	for _, r := range results {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(r.Action, " ", r.Rule, " ", strings.Join(r.Nodes, ","))))
	}
	return strings.Join(parts, " | "), fmt.Sprint(results.Worded())
}

func TestWhatTheAPIAndTheServersShowWithoutAReport(t *testing.T) {
	down := func(since time.Time) func(*facts.Pod) {
		return func(p *facts.Pod) { p.IsDown, p.Changed = true, since }
	}
	missing := func(name string) func(*cluster) {
		return func(c *cluster) {
			i := slices.IndexFunc(facts.KubeadmRoles, func(role facts.Role) bool { return role.Name == name })
			c.running.Kubeadm.Missing = facts.KubeadmRoles[i : i+1]
		}
	}
	kubelet := func(text string) func(*cluster) {
		return func(c *cluster) {
			config, err := facts.ReadKubeletConfig("apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" + text)
			c.running.Kubeadm.Kubelet = config
			if err != nil {
				c.running.Kubeadm.KubeletFault = err.Error()
			}
		}
	}
	probes := func(port int32) func(*facts.Pod) { return func(p *facts.Pod) { p.HasProbes, p.ProbePort = true, port } }
	stores := func(name, value string, change func(*facts.Pod)) func(*cluster) {
		return func(c *cluster) {
			c.config += fmt.Sprintf("apiServer: {extraArgs: [{name: %s, value: '%s'}]}", name, value)
			for _, server := range c.servers {
				c.pods(server.Name, "kube-apiserver", change)
			}
		}
	}
	flag := func(name, value string) func(*cluster) {
		return func(c *cluster) { c.running.Pods["cp2"]["kube-apiserver"].Flags[name] = []string{value} }
	}
	for name, test := range map[string]struct {
		change      func(*cluster)
		found, says string
	}{
		"healthy":                    {change: func(*cluster) {}},
		"healthy: kubelets that lag": {change: func(c *cluster) { c.servers[0].Version = "v1.32.3" }},
		"healthy: a hosted one": {change: func(c *cluster) {
			c.running.Kubeadm.LacksKubeletConfig = true
			c.servers, c.running.Pods, c.running.Answers = nil, nil, nil
		}},
		"healthy: pods are not shown":      {change: func(c *cluster) { c.running.Pods = nil }},
		"healthy: nothing answers":         {change: func(c *cluster) { c.running.Answers = nil }},
		"healthy: a token rotation":        {change: func(c *cluster) { c.running.Answers["cp1"].TokenKeys = []string{"a", "b"} }},
		"healthy: a kubelet's new field":   {change: kubelet("fromTheFuture: 1\nfeatureGates: {GracefulNodeShutdown: false}")},
		"healthy: a balancer on each node": {change: func(c *cluster) { c.running.Kubeadm.ProxyServer = "https://127.0.0.1:6443" }},
		"healthy: no annotation from 1.34": {change: func(c *cluster) {
			c.config, c.running.Kubelets = strings.Replace(c.config, "33.4", "34.3", 1), nil
			for i, server := range c.servers {
				c.upgrade(server.Name, "v1.34.3")
				c.servers[i].CRISocket = ""
			}
		}},
		"healthy: kubelets on another network": {change: func(c *cluster) {
			for i := range c.servers {
				c.servers[i].Addresses, c.running.Answers[c.servers[i].Name].Served = []string{fmt.Sprint("198.51.100.", i)}, nil
			}
		}},

		"an upgrade restarts etcd": {func(c *cluster) { c.pods("cp1", "etcd", down(now)) }, "warn server-down cp1", "etcd can lose no more"},
		"the first etcd is replaced, and its kubelet cannot report": {func(c *cluster) {
			c.pods("cp1", "etcd", func(pod *facts.Pod) { pod.Image = "registry.k8s.io/etcd:3.6.9-0" })
			c.servers[0].NotReady, c.servers[0].Since = true, now
		}, "warn server-down cp1", ""},
		"an upgrade restarts a kubelet": {func(c *cluster) { c.servers[0].NotReady, c.servers[0].Since, c.servers[0].IsStarting = true, now, true }, "warn server-down cp1", ""},
		"an upgrade silences a kubelet": {func(c *cluster) {
			c.upgrade("cp1", "v1.34.3")
			c.servers[1].NotReady, c.servers[1].Since = true, now
		}, "warn server-down cp2 | warn versions-apart cp2,cp3", ""},
		"a Node stays silent in an upgrade": {func(c *cluster) {
			c.upgrade("cp1", "v1.34.3")
			c.servers[1].NotReady, c.servers[1].Since = true, longAgo
		}, "deny server-down cp2 | warn versions-apart cp2,cp3", ""},
		"an upgrade replaces a mirror": {func(c *cluster) {
			delete(c.running.Pods["cp1"], "kube-scheduler")
			c.pods("cp1", "etcd", func(p *facts.Pod) { p.Changed = now })
		}, "warn kubeadm-needs cp1", ""},
		"one node is upgraded": {func(c *cluster) { c.upgrade("cp1", "v1.34.3") }, "warn versions-apart cp2,cp3", "stopped half way"},
		"a node joins": {func(c *cluster) {
			c.running.Unlabelled, c.servers = []facts.Server{{Name: "cp3", Unlabelled: true, NotReady: true}}, c.servers[:2]
		}, "warn server-down cp3 | warn kubeadm-needs cp3", "lacks that label"},
		"a kubelet has just restarted": {func(c *cluster) { c.running.Pods["cp2"], c.servers[1].Since = nil, now }, strings.TrimSuffix(strings.Repeat("warn kubeadm-needs cp2 | ", 4), " | "), ""},
		"a controller manager restarts": {func(c *cluster) {
			c.running.StalledSince, c.running.Pods["cp1"]["kube-controller-manager"].Flags["leader-elect"] = now.Add(-time.Minute), []string{"true"}
			c.pods("cp1", "kube-controller-manager", down(now))
		}, "warn server-down cp1", ""},
		"healthy: no anonymous access":                            {change: missing("kubeadm:bootstrap-signer-clusterinfo")},
		"healthy: no binding that an older kubeadm does not need": {change: missing("kubeadm:apiserver-kubelet-client")},
		"healthy: 1.33, made by kubeadm 1.34": {change: func(c *cluster) {
			for i := range c.servers {
				c.servers[i].CRISocket = ""
			}
		}},
		"no binding for a newer kubeadm's API server": {func(c *cluster) {
			missing("kubeadm:apiserver-kubelet-client")(c)
			c.runs("v1.33.12")
		}, "warn kubeadm-needs", "kubectl logs"},
		"a server is a minor behind the last step": {func(c *cluster) {
			c.runs("v1.34.3")
			c.upgrade("cp3", "v1.33.4")
			c.to, c.running.Kubelets = "1.35", nil
		}, "deny versions-apart | warn versions-apart cp3", "from 1.33.4 to 1.35"},
		"the same, and that step is resumed": {func(c *cluster) {
			c.runs("v1.34.3")
			c.upgrade("cp3", "v1.33.4")
		}, "warn versions-apart cp3", ""},
		"apply stopped before its upload": {func(c *cluster) {
			for _, server := range c.servers {
				c.upgrade(server.Name, "v1.34.3")
			}
		}, "warn versions-apart", "before its upload"},
		"a kubelet two behind, up to 1.28": {func(c *cluster) {
			c.runs("v1.27.3")
			c.running.Kubelets = map[uint][]string{26: {"worker1"}, 27: {"worker2"}}
		}, "deny versions-apart worker1", "older than 1.27"},
		"a kubelet past the target":         {func(c *cluster) { c.running.Kubelets[35] = []string{"worker2"} }, "deny versions-apart worker2", "newer than 1.34"},
		"a kubelet past the servers":        {func(c *cluster) { c.running.Kubelets[34] = []string{"worker2"} }, "warn versions-apart worker2", "newer than every API server"},
		"an etcd that should not go to 3.6": {func(c *cluster) { c.pods("cp2", "etcd", func(p *facts.Pod) { p.Image = "etcd:3.5.21-0" }) }, "warn upgrade-hazard cp2", "3.5.26"},
		"healthy: one that may":             {change: func(c *cluster) { c.pods("cp2", "etcd", func(p *facts.Pod) { p.Image = "etcd:3.5.26-0" }) }},
		"a webhook that refuses two writes": {func(c *cluster) {
			c.running.Refusals = []facts.Refusal{{Object: "ConfigMap a", By: "webhook gone.example.com"}, {Object: "ConfigMap b", By: "webhook gone.example.com"}}
		}, "deny write-refused", "gone.example.com"},
		"no anonymous probes":               {stores("anonymous-auth", "false", probes(6443)), "deny config-invalid-value", "never becomes ready"},
		"healthy: other probes":             {change: stores("anonymous-auth", "false", probes(0))},
		"a port that the probes do not use": {stores("secure-port", "8443", probes(6443)), "deny config-invalid-value", "another port"},
		"healthy: the probes' port":         {change: stores("secure-port", "6443", probes(6443))},
		"a file that nothing mounts":        {stores("audit-policy-file", "/srv/audit.yaml", func(*facts.Pod) {}), "deny file-not-mounted", "on cp1, cp2 and cp3"},
		"a variable and a sidecar": {func(c *cluster) {
			c.pods("cp2", "kube-apiserver", func(p *facts.Pod) { p.Extras = []string{"container kms", facts.VariablePart("GOGC")} })
		}, "warn manifest-drift cp2", "container kms and variable GOGC"},
		"healthy: a stored variable": {change: func(c *cluster) {
			c.config += "apiServer: {extraEnvs: [{name: GOGC, value: '50'}]}"
			c.pods("cp2", "kube-apiserver", func(p *facts.Pod) { p.Extras = []string{facts.VariablePart("GOGC")} })
		}},
		"an image from elsewhere": {func(c *cluster) {
			c.pods("cp2", "kube-apiserver", func(p *facts.Pod) { p.Image = "example.com/own:v1.33.4" })
		}, "warn manifest-drift cp2", "image"},
		"a patch on one node": {flag("v", "4"), "warn manifest-drift cp2", "unless a kubeadm patch"},

		"a Node is not ready":      {func(c *cluster) { c.servers[0].NotReady, c.servers[0].Since = true, now }, "deny server-down cp1", "With 2 of its 3 members up"},
		"etcd stays down":          {func(c *cluster) { c.pods("cp1", "etcd", down(longAgo)) }, "deny server-down cp1", "etcd is not ready"},
		"the scheduler stays down": {func(c *cluster) { c.pods("cp1", "kube-scheduler", down(longAgo)) }, "warn server-down cp1", "redundancy"},
		"etcd takes no writes": {func(c *cluster) {
			c.running.StalledSince, c.running.Pods["cp1"]["kube-controller-manager"].Flags["leader-elect"] = longAgo, []string{"true"}
		}, "deny server-down", "NOSPACE"},
		"healthy: an old Lease, and no election": {change: func(c *cluster) { c.running.StalledSince = longAgo }},
		"two minors apart":                       {func(c *cluster) { c.upgrade("cp3", "v1.31.4") }, "deny versions-apart cp3", "one minor apart"},
		"the old API server runs on":             {func(c *cluster) { c.pods("cp3", "kube-apiserver", func(p *facts.Pod) { p.Image = "a:v1.33.2" }) }, "warn versions-apart cp3", "1.33.2"},
		"a kubelet is too old":                   {func(c *cluster) { c.running.Kubelets[30] = []string{"worker2"} }, "deny versions-apart worker2", "older than 1.31"},
		"no kubelet-config":                      {func(c *cluster) { c.running.Kubeadm.LacksKubeletConfig = true }, "deny kubeadm-needs", "the next upgrade and the next join"},
		"a string for a switch":                  {kubelet(`failSwapOn: "no"`), "deny kubeadm-needs", "failSwapOn"},
		"a gate that goes":                       {kubelet("featureGates: {PodDisruptionConditions: true}"), "deny kubeadm-needs", "kubelet of 1.34 exits"},
		"no binding for a join":                  {missing("kubeadm:nodes-kubeadm-config"), "warn kubeadm-needs", "the next join would fail"},
		"no binding for admin.conf":              {missing("kubeadm:cluster-admins"), "deny kubeadm-needs", "super-admin.conf"},
		"no CRI socket":                          {func(c *cluster) { c.servers[1].CRISocket = "" }, "deny kubeadm-needs cp2", "cri-socket"},
		"Docker's socket":                        {func(c *cluster) { c.servers[1].CRISocket = "unix:///var/run/dockershim.sock" }, "warn kubeadm-needs cp2", "runs containerd"},
		"no mirror pod":                          {func(c *cluster) { delete(c.running.Pods["cp1"], "kube-scheduler") }, "deny kubeadm-needs cp1", "no mirror pod"},
		"no annotation on etcd":                  {func(c *cluster) { c.pods("cp2", "etcd", func(p *facts.Pod) { p.Address = "" }) }, "deny kubeadm-needs cp2", "the next join"},
		"another address": {func(c *cluster) {
			c.servers[1].Addresses, c.running.Answers["cp2"].Served = []string{"192.0.2.99"}, nil
		}, "warn manifest-drift cp2", "but the Node has 192.0.2.99"},
		"encryption by hand":           {flag("encryption-provider-config", "/seal.yaml"), "deny manifest-drift cp2", "could then not be read"},
		"a secret by hand":             {flag("oidc-client-secret", "hunter2"), "warn manifest-drift cp2", "It is (not shown) now"},
		"a token key of its own":       {func(c *cluster) { c.running.Answers["cp3"].TokenKeys = []string{"b"} }, "deny server-keys-differ cp3", "get 401"},
		"another encryption file":      {func(c *cluster) { c.running.Answers["cp3"].Encryption = "b" }, "warn server-keys-differ cp3", "Outside a rotation"},
		"ten days left":                {func(c *cluster) { c.serves(1, clusterCA, 10) }, "warn node-cert-unusable cp2", "expires on"},
		"a name by hand":               {func(c *cluster) { c.serves(1, clusterCA, 365, "lb.example.com") }, "warn server-settings-differ cp2", "Only the one on cp2 has the SAN lb.example.com"},
		"kube-proxy's old endpoint":    {func(c *cluster) { c.running.Kubeadm.ProxyServer = "https://old:6443" }, "warn cluster-info-stale", "kube-proxy"},
		"a server with another CA":     {func(c *cluster) { c.serves(2, fixture.NewCA("kubernetes"), 365) }, "warn cluster-info-stale cp3", "Do not overwrite"},
		"a foreign CA in cluster-info": {func(c *cluster) { c.discovery.CAs[0] = fixture.NewCA("kubernetes").Cert }, "warn cluster-info-stale cp1,cp2,cp3", "probably in cluster-info"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			test.change(c)
			if found, messages := c.found(); found != test.found || !strings.Contains(messages, test.says) {
				t.Errorf("got %q, want %q with %q: %s", found, test.found, test.says, messages)
			}
		})
	}
}

func TestWhatTheNodesOfK3sShow(t *testing.T) {
	for name, test := range map[string]struct {
		change      func(*corev1.Node, *facts.Running)
		found, says string
	}{
		"healthy":                {change: func(*corev1.Node, *facts.Running) {}},
		"healthy: a patch apart": {change: func(n *corev1.Node, _ *facts.Running) { n.Status.NodeInfo.KubeletVersion = "v1.32.9+k3s1" }},
		"no voter": {func(n *corev1.Node, _ *facts.Running) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: "EtcdIsVoter", Status: "False", Reason: "MemberIsLearner"}}
		}, "warn server-down s3", "(MemberIsLearner). With 2 of its 3 members up"},
		"its own warning":   {func(_ *corev1.Node, r *facts.Running) { r.Expiring = []string{"s3"} }, "warn node-cert-unusable s3", "will expire"},
		"four minors apart": {func(n *corev1.Node, _ *facts.Running) { n.Status.NodeInfo.KubeletVersion = "v1.36.1+k3s1" }, "deny versions-apart s1,s2", "one minor apart"},
		"an argument that goes": {func(n *corev1.Node, _ *facts.Running) {
			n.Annotations["k3s.io/node-args"] = `["server","--kube-apiserver-arg","--cloud-provider=external"]`
		}, "deny argument-removed s3", "--kube-apiserver-arg cloud-provider: [argument-removed] kube-apiserver 1.33"},
		"an argument that is appended to": {func(n *corev1.Node, _ *facts.Running) {
			n.Annotations["k3s.io/node-args"] = `["server","--kube-apiserver-arg","feature-gates+=CSIMigrationRBD=true"]`
		}, "deny argument-removed s3", "CSIMigrationRBD"},
		"a kubelet's argument that is gone": {func(n *corev1.Node, _ *facts.Running) {
			n.Annotations["k3s.io/node-args"] = `["server","--kubelet-arg","container-runtime=remote","--kubelet-arg","max-pods=250"]`
		}, "deny argument-removed s3", "--kubelet-arg container-runtime"},
		"a key rotation that has not finished": {func(n *corev1.Node, _ *facts.Running) {
			n.Annotations["k3s.io/encryption-config-hash"] = "rotate_keys-00"
		}, "deny server-settings-differ s3", "rotate_keys"},
		"healthy: one that has": {change: func(n *corev1.Node, _ *facts.Running) {
			n.Annotations["k3s.io/encryption-config-hash"] = "reencrypt_finished-00"
		}},
		"a CA that will expire":          {func(_ *corev1.Node, r *facts.Running) { r.ExpiringCAs = []string{"s3"} }, "warn node-cert-unusable s3", "CACertificateExpirationWarning"},
		"a database that is nearly full": {func(_ *corev1.Node, r *facts.Running) { r.StorageBytes = 1900 << 20 }, "warn etcd-members-wrong", "1900 MiB of its quota of 2048"},
		"healthy: half full":             {change: func(_ *corev1.Node, r *facts.Running) { r.StorageBytes = 1 << 30 }},
		"a database that is full":        {func(_ *corev1.Node, r *facts.Running) { r.StalledSince = longAgo }, "deny server-down", "NOSPACE"},
	} {
		t.Run(name, func(t *testing.T) {
			var assembler facts.Assembler
			var running facts.Running
			for i := 1; i <= 3; i++ {
				node := fixture.ControlPlaneNode(fmt.Sprint("s", i), i, "v1.32.3+k3s1")
				node.Labels["node-role.kubernetes.io/etcd"], node.Annotations["k3s.io/node-args"] = "true", `["server"]`
				if i == 3 {
					test.change(node, &running)
				}
				assembler.AddNode(node)
			}
			assembler.AddRunning(running)
			results := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: assembler.Facts(), UpgradeTo: 33}, now).Results
			if found, messages := summarize(results); found != test.found || !strings.Contains(messages, test.says) {
				t.Errorf("got %q, want %q with %q: %s", found, test.found, test.says, messages)
			}
		})
	}
}

func TestTheMarginIsTheSmallerOfEtcdsAndTheAPIServers(t *testing.T) {
	servers := fixture.Servers("api1", "api2", "etcd1", "etcd2", "etcd3")
	for i := range servers {
		servers[i].Version, servers[i].ControlPlane, servers[i].HasEtcdRole = "v1.33.8+rke2r1", i < 2, i >= 2
	}
	servers[1].NotReady = true
	expect(t, "server-down", rules.ClusterState{}, facts.NewFacts(servers, fixture.Founded), rule.Warn, "API servers that are up: 1 of 2", "api2")
}

func TestAStoredPatchReleaseIsNotComparedWithTheMinorsOfK3s(t *testing.T) {
	servers := fixture.Servers("s1", "s2")
	servers[0].Version, servers[1].Version = "v1.34.3+k3s1", "v1.34.9+k3s1"
	state := rules.ClusterState{Objects: []*rules.Object{rules.FromConfigMap(fixture.KubeadmConfig(fixture.Kubespray("s1")))}}
	expect(t, "versions-apart", state, facts.NewFacts(servers, fixture.Founded), "", "", "")
}
