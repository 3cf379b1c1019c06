package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

var mistyped = replace(founders, "node-master01", "clinet")

// runningPods gives all three nodes the same mirror pods.
func runningPods(pods map[string]facts.Pod) func(*rule.Env) {
	return func(env *rule.Env) {
		running := facts.Running{Pods: map[string]map[string]facts.Pod{"master01": pods, "master02": pods, "master03": pods}}
		env.Facts = fixture.Surveyed(fixture.Servers("master01", "master02", "master03"), running)
	}
}

func runningAPIServers(flags map[string]string) func(*rule.Env) {
	return runningPods(map[string]facts.Pod{kubeadmconfig.APIServer: fixture.Pod(flags)})
}

func runningWith(stem string) func(*rule.Env) {
	return runningAPIServers(map[string]string{
		"etcd-servers": "https://198.51.100.10:2379", "etcd-cafile": fixture.EtcdDir + "ca.pem",
		"etcd-certfile": fixture.EtcdDir + stem + ".pem", "etcd-keyfile": fixture.EtcdDir + stem + "-key.pem",
	})
}

func TestANameIsNoEvidence(t *testing.T) {
	onFounders := runningWith("node-master01")
	listed := func(env *rule.Env) {
		onFounders(env)
		env.Kubeadm.SharedFiles = []string{fixture.EtcdDir + "client*"}
	}
	withArgument := func(file string) string {
		return founders + "apiServer: {extraArgs: {etcd-cafile: " + fixture.EtcdDir + file + "}}"
	}
	testRule(t, "etcd-file-unavailable", []edit{
		{name: "a mistyped path", stored: founders, proposed: mistyped, env: onFounders, want: rule.Warn, says: "clinet.pem | keyFile"},
		{name: "the founder's name in a mistyped directory", stored: founders, proposed: replace(founders, "ssl/node", "sll/node"),
			env: onFounders, want: rule.Warn, says: "sll/node-master01.pem | keyFile"},
		{name: "back from there", stored: replace(founders, "ssl/node", "sll/node"), proposed: founders, env: onFounders},
		{name: "the founder's, while it runs with a shared one", stored: mistyped, proposed: founders, env: runningWith("client")},
		{name: "only the key", stored: founders, proposed: replace(founders, "node-master01-key", "kye"), env: onFounders, want: rule.Warn, says: "keyFile"},
		{name: "the CA", stored: founders, proposed: replace(founders, "ca.pem", "cq.pem"), env: onFounders, want: rule.Warn, says: "caFile"},
		{name: "an argument", stored: founders, proposed: withArgument("cq.pem"), env: onFounders, want: rule.Warn, says: "etcd-cafile"},
		{name: "an argument that all run with", stored: founders, proposed: withArgument("ca.pem"), env: onFounders},
		{name: "a path that all run with", stored: founders, proposed: shared, env: runningWith("client")},
		{name: "a listed path", stored: founders, proposed: shared, env: listed},
		{name: "another edit", stored: mistyped, proposed: mistyped + "clusterName: a", env: onFounders},
		{name: "the pods are unknown", stored: founders, proposed: mistyped},
	})
}

func TestAnEditBackToWhatRunsPasses(t *testing.T) {
	onFounders := runningWith("node-master01")
	stacked := runningPods(map[string]facts.Pod{
		kubeadmconfig.APIServer: fixture.Pod(map[string]string{
			"etcd-servers": "https://127.0.0.1:2379", "service-cluster-ip-range": "10.96.0.0/12",
			"service-account-issuer": "https://kubernetes.default.svc.cluster.local",
		}),
		kubeadmconfig.ControllerManager: fixture.Pod(nil),
		kubeadmconfig.Etcd:              fixture.Pod(map[string]string{"data-dir": "/var/lib/etcd"}),
	})
	for _, test := range []struct {
		rule, running, other string
		env                  func(*rule.Env)
		// away is the level of the edit in the other direction.
		away rule.Level
	}{
		{"network-identity-changed", local, local + "networking: {serviceSubnet: 10.70.0.0/16}", stacked, rule.Warn},
		{"network-identity-changed", local, local + "networking: {dnsDomain: k8s}", stacked, rule.Warn},
		{"network-identity-changed", local, local + "networking: {podSubnet: 10.60.0.0/16}", stacked, ""},
		{"etcd-data-dir-changed", local, local + "etcd: {local: {dataDir: /data}}", stacked, rule.Warn},
		{"etcd-topology-changed", local, founders, stacked, rule.Warn},
		{"etcd-topology-changed", founders, local, onFounders, rule.Deny},
		{"etcd-trust-changed", founders, replace(founders, "ca.pem", "cq.pem"), onFounders, rule.Warn},
		{"etcd-endpoints-lost", founders, replace(founders, "198.51.100", "192.0.2"), onFounders, rule.Warn},
	} {
		testRule(t, test.rule, []edit{
			{name: test.rule + ", back", stored: test.other, proposed: test.running, env: test.env},
			{name: test.rule + ", away", stored: test.running, proposed: test.other, env: test.env, want: test.away},
		})
	}

	encrypted := local + "apiServer: {extraArgs: {encryption-provider-config: /etc/kubernetes/pki/a.yaml}}"
	turnedOn := runningAPIServers(map[string]string{"encryption-provider-config": "/etc/kubernetes/pki/a.yaml"})
	testRule(t, "encryption-dropped", []edit{
		{name: "never turned on", stored: encrypted, proposed: local, env: stacked, want: rule.Warn},
		{name: "never turned on, and not mounted", stored: replace(encrypted, "/etc/kubernetes/pki", "/seal"), proposed: local, env: stacked},
		{name: "turned on since", stored: encrypted, proposed: local, env: turnedOn, want: rule.Deny},
	})
}

func TestARepairDrawsNoWarningAgainstItself(t *testing.T) {
	withSANs := func(names string) string { return local + "apiServer: {certSANs: [" + names + "]}" }
	testRule(t, "api-endpoint-changed", []edit{
		{name: "a scheme goes", stored: local + "controlPlaneEndpoint: https://a:6443", proposed: local + "controlPlaneEndpoint: a:6443"},
		{name: "an invalid SAN goes", stored: withSANs("a, 'https://b'"), proposed: withSANs("a")},
		{name: "a valid one goes with it", stored: withSANs("a, 'https://b'"), proposed: withSANs(""), want: rule.Warn, says: "lack a."},
	})
	testRule(t, "etcd-data-dir-changed", []edit{{name: "a relative path", stored: local + "etcd: {local: {dataDir: data}}", proposed: local}})
	testRule(t, "network-identity-changed", []edit{{name: "an invalid domain", stored: local + "networking: {dnsDomain: K_8s}", proposed: local}})
	testRule(t, "etcd-trust-changed", []edit{{
		name: "a CA that nodes lack", stored: replace(shared, "ca.pem", "cq.pem"), proposed: shared, env: reporting("client", "client", "client"),
	}})
}

func TestAFailedReadBringsNoDenialOnInference(t *testing.T) {
	twoSpellings := replace(founders, "node-master01.pem", "node-master01.example.com.pem")
	inspecting := func(missed facts.Evidence, names ...string) func(*rule.Env) {
		return func(env *rule.Env) {
			env.Facts, env.Inspecting = fixture.Missing(fixture.Facts(names...), missed), true
		}
	}
	master03 := fixture.Kubespray("master03")
	testRule(t, "etcd-cert-node-specific", []edit{
		{name: "the Nodes", proposed: founders, env: inspecting(facts.Nodes), want: rule.Warn, says: "certFile | keyFile"},
		{name: "the Pods", proposed: master03, env: inspecting(facts.Pods, "master01", "master03"), want: rule.Warn, says: "certFile | keyFile"},
		{name: "cluster-info", proposed: master03, env: inspecting(facts.DiscoveryInfo, "master01", "master03"), want: rule.Warn, says: "certFile | keyFile"},
		{name: "something else", proposed: master03, env: inspecting(facts.RootCA, "master01", "master03"), want: rule.Deny, says: "certFile | keyFile"},
	})
	testRule(t, "etcd-cert-key-mismatch", []edit{{name: "the Nodes", proposed: twoSpellings, env: inspecting(facts.Nodes), want: rule.Warn}})
}
