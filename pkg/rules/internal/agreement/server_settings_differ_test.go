package agreement_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestServerSettingsDiffer(t *testing.T) {
	for _, test := range []struct {
		name, program string
		// usual is what two servers have, and third what the last one has. A word with a colon is the encryption state.
		usual, third, thirdsEnv, says string
	}{
		{name: "defaults, spelt out", third: "--cluster-cidr=10.42.0.0/16 --service-cidr 10.43.0.0/16 --cluster-dns 10.43.0.10 --flannel-backend vxlan --secrets-encryption false"},
		{name: "a switch from a file", usual: "--secrets-encryption --cluster-init", third: "--secrets-encryption true --server https://a:6443"},
		{name: "a list in other words", usual: "--disable traefik --disable servicelb", third: "--disable=servicelb,traefik"},
		{name: "two ranges in other words", usual: "--cluster-cidr 10.42.0.0/16 --cluster-cidr 2001:db8::/56", third: "--cluster-cidr=10.42.0.0/16,2001:0db8:0::/56"},
		{name: "the DNS address that the range implies", usual: "--service-cidr 10.50.0.0/16", third: "--service-cidr 10.50.0.0/16 --cluster-dns 10.50.0.10"},
		{name: "the command line wins", usual: "--flannel-backend host-gw", third: "--flannel-backend none --flannel-backend host-gw"},
		{name: "one dash", usual: "--disable traefik", third: "-disable traefik"},
		{name: "as the API server's argument", usual: "--service-node-port-range 20000-32767", third: "--kube-apiserver-arg service-node-port-range=20000-32767"},
		{name: "what is a node's own", third: "--node-ip 192.0.2.12 --tls-san c --data-dir /srv --flannel-iface eth1 --disable-etcd --token ********"},
		{name: "what RKE2 forces", program: "rke2", third: "--secrets-encryption --cni canal"},
		{name: "a key that the server skips", third: "--flannel_backend host-gw"},
		{name: "a variable for a flag", program: "rke2", usual: "--cni cilium", thirdsEnv: `{"RKE2_CNI":"cilium"}`},
		{name: "a rotation", usual: "start:a", third: "reencrypt_active:b"},
		{name: "one stage of a rotation", usual: "prepare:a", third: "prepare:b"},

		{name: "a range", third: "--cluster-cidr 10.52.0.0/16", says: "--cluster-cidr: It is 10.42.0.0/16 on server1 and server2, but 10.52.0.0/16 on server3"},
		{name: "a Service range, once", third: "--service-cidr 10.53.0.0/16", says: "--service-cidr"},
		{name: "a switch", usual: "--secrets-encryption", says: "--secrets-encryption: It is true on"},
		{name: "a component", usual: "--disable servicelb", says: "but unset on server3"},
		{name: "a network", program: "rke2", third: "--cni calico", says: "--cni"},
		{name: "encryption on one", third: "--secrets-encryption", says: "that strands what was encrypted"},
		{name: "a first rotation that is half done", usual: "start:5ec2e7", third: "reencrypt_finished:0dd", says: "encryption configuration on server3"},
		{name: "RKE2's cloud controller", program: "rke2", third: "--disable-cloud-controller", says: "--disable-cloud-controller"},
		{name: "encryption at rest", usual: "start:5ec2e7", third: "start:0dd", says: "encryption configuration on server3"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var assembler facts.Assembler
			for i, line := range []string{test.usual, test.usual, test.third} {
				node, prefix := fixture.ControlPlaneNode(fmt.Sprint("server", i+1), i+1, ""), "k3s.io/"
				if test.program != "" {
					prefix = test.program + ".io/"
				}
				node.Annotations = map[string]string{prefix + "node-args": string(fixture.JSON(strings.Fields("server " + line)))}
				if !strings.HasPrefix(line, "-") {
					node.Annotations[prefix+"encryption-config-hash"] = strings.Replace(line, ":", "-", 1)
				}
				if i == 2 {
					node.Annotations[prefix+"node-env"] = test.thirdsEnv
				}
				assembler.AddNode(node)
			}
			var level rule.Level
			if test.says != "" {
				level = rule.Warn
			}
			expect(t, "server-settings-differ", rules.ClusterState{}, assembler.Facts(), level, test.says, "server3")
			if found := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: assembler.Facts()}, now); strings.Contains(fmt.Sprint(found), "5ec2e7") {
				t.Errorf("the hash of a file of keys is shown: %v", found)
			}
		})
	}
}

func TestTheDefaultsOfAnIPv6ServerMayBeSpeltOut(t *testing.T) {
	for address, warns := range map[string]bool{"2001:db8::%d": false, "192.0.2.%d": true} {
		var assembler facts.Assembler
		for i, args := range []string{`["server"]`, `["server"]`, `["server","--cluster-cidr=fd00:42::/56","--service-cidr=fd00:43::/112"]`} {
			node := fixture.ControlPlaneNode(fmt.Sprint("s", i), i, "v1.32.3+k3s1")
			node.Annotations["k3s.io/node-args"], node.Status.Addresses[0].Address = args, fmt.Sprintf(address, i+1)
			assembler.AddNode(node)
		}
		if results := rules.EvaluateCluster(rules.DefaultPolicy(), rules.ClusterState{Facts: assembler.Facts()}, now).Results; (len(results) > 0) != warns {
			t.Errorf("%s: got %v", address, results.Worded())
		}
	}
}
