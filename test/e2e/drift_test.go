package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// All three read v1beta3.
var kubeadmVersions = []string{"1.24", "1.30", "1.34"}

func configHead(version string) string {
	return "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nkubernetesVersion: v" + version + ".3\n"
}

// writtenBy returns a node with the certificates and manifests that one kubeadm makes of a configuration.
func writtenBy(t *testing.T, version, config, address string) *node {
	t.Helper()
	n := &node{root: t.TempDir(), version: version, etcdCA: fixture.NewCA("etcd-ca")}
	n.lay(t, "node-master01")
	// kubeadm mounts these only where they exist.
	for _, dir := range []string{"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/etc/ca-certificates"} {
		lab.Check(t, os.MkdirAll(n.path(dir), 0o755))
	}
	n.write(t, "/srv/audit/rules.yaml", nil)
	n.write(t, "/etc/kubernetes/scheduler.yaml", nil)
	n.write(t, nodeConfigFile, []byte(strings.Replace(string(fixture.InitFile(1, config)), "192.0.2.10", address, 1)))
	n.initPhases(t, "certs all", "control-plane all", "etcd local")
	return n
}

func (n *node) offline(t *testing.T, stored string) lab.Result {
	t.Helper()
	return n.preflight(t, "--offline", "--config", tempFile(t, "stored.yaml", []byte(stored)))
}

func TestWhatKubeadmWritesIsNoDriftAndHandEditsAre(t *testing.T) {
	t.Parallel()
	needRoot(t, "kubeadm --rootfs")
	_, external, _ := strings.Cut(goodConfig, "6443\n")
	const extras = `certificatesDir: /etc/kubernetes/ssl
clusterName: orchard
networking: {dnsDomain: k8s.example.com, podSubnet: 10.60.0.0/16}
etcd: {local: {dataDir: /srv/etcd, extraArgs: {listen-metrics-urls: "http://0.0.0.0:2381", quota-backend-bytes: "4294967296"}}}
apiServer:
  extraArgs: {audit-policy-file: /etc/audit/rules.yaml, enable-admission-plugins: "NodeRestriction,AlwaysPullImages", authorization-mode: "Node,RBAC"}
  extraVolumes: [{name: audit, hostPath: /srv/audit, mountPath: /etc/audit, readOnly: true}, {name: ca-certs, hostPath: /srv/cas, mountPath: /etc/ssl/certs}]
controllerManager: {extraArgs: {bind-address: 0.0.0.0, flex-volume-plugin-dir: /opt/flex, node-cidr-mask-size: "25"}}
scheduler:
  extraArgs: {config: /etc/kubernetes/scheduler.yaml}
  extraVolumes: [{name: config, hostPath: /etc/kubernetes/scheduler.yaml, mountPath: /etc/kubernetes/scheduler.yaml, pathType: File}]
`
	for _, version := range kubeadmVersions {
		t.Run(version, func(t *testing.T) {
			mostlyComputes(t)
			// RSA keys are slow to make, so only the last node has them.
			head := configHead(version) + "featureGates: {PublicKeysECDSA: true}\n"
			for _, healthy := range []struct{ config, address string }{
				{external, "192.0.2.10"},
				{"networking: {podSubnet: '10.60.0.0/16,fd00:1::/56', serviceSubnet: '10.70.0.0/16,fd00:2::/112'}\n", "192.0.2.10"},
				{"networking: {podSubnet: 'fd00:1::/56', serviceSubnet: 'fd00:2::/112'}\n", `"2001:db8::10"`},
			} {
				writtenBy(t, version, head+healthy.config, healthy.address).offline(t, head+healthy.config).Expect(t, 0, "no findings")
			}
			n := writtenBy(t, version, head+extras, "192.0.2.10")
			n.offline(t, head+extras).Expect(t, 0, "no findings")
			lab.Check(t, os.Remove(n.path("/srv/audit/rules.yaml")))
			n.offline(t, head+extras).Expect(t, 1, "mounted-file-missing", "/srv/audit/rules.yaml is missing", "1 denied, 0 warned")

			head = configHead(version)
			n = writtenBy(t, version, head, "192.0.2.10")
			n.offline(t, head).Expect(t, 0, "no findings")
			const apiServer, etcd = "/etc/kubernetes/manifests/kube-apiserver.yaml", "/etc/kubernetes/manifests/etcd.yaml"
			n.replaceIn(t, apiServer, "=NodeRestriction\n", "=NodeRestriction,AlwaysPullImages\n    - --encryption-provider-config=/etc/seal/a.yaml\n    - --oidc-client-id=k8s\n")
			n.replaceIn(t, apiServer, "    volumeMounts:\n", "    volumeMounts:\n    - {name: seal, mountPath: /etc/seal}\n")
			n.replaceIn(t, apiServer, "  volumes:\n", "  volumes:\n  - {name: seal, hostPath: {path: /etc/seal}}\n")
			n.write(t, "/etc/seal/a.yaml", fixture.EncryptionFile(fixture.AESCBC("key1", fixture.NewSecret())))
			n.replaceIn(t, etcd, "    - etcd\n", "    - etcd\n    - --quota-backend-bytes=4294967296\n")
			n.replaceIn(t, etcd, "      path: /var/lib/etcd\n", "      path: /var/lib/etcd-restored\n")
			n.offline(t, head).Expect(t, 0, "0 denied, 6 warned", "kubeadm patch",
				"--encryption-provider-config: It is /etc/seal/a.yaml", "--oidc-client-id: It is k8s", "will make it NodeRestriction",
				"volume seal: It mounts /etc/seal", "--quota-backend-bytes: It is 4294967296", "It mounts /var/lib/etcd-restored").Without(t, "newer")
			n.preflight(t, "--offline", "--to=next", "--config", tempFile(t, "stored.yaml", []byte(head))).Expect(t, 1, "blocked by 3 findings")

			// Storing the same settings makes kubeadm itself write the edits.
			lasting := head + `apiServer:
  extraArgs: {encryption-provider-config: /etc/seal/a.yaml, oidc-client-id: k8s, enable-admission-plugins: "NodeRestriction,AlwaysPullImages"}
  extraVolumes: [{name: seal, hostPath: /etc/seal, mountPath: /etc/seal}]
etcd: {local: {dataDir: /var/lib/etcd-restored, extraArgs: {quota-backend-bytes: "4294967296"}}}
`
			n.write(t, nodeConfigFile, fixture.InitFile(1, lasting))
			n.offline(t, lasting).Expect(t, 0, "no findings")
			n.initPhases(t, "control-plane all", "etcd local")
			n.offline(t, lasting).Expect(t, 0, "no findings")
		})
	}
}

func TestInvalidValuesAreThoseThatKubeadmRefuses(t *testing.T) {
	mostlyComputes(t)
	const tls = ", caFile: /a, certFile: /b, keyFile: /c}}"
	for _, line := range []string{
		"networking: {serviceSubnet: 10.0.0.0/11}", "networking: {serviceSubnet: 10.0.0.0/12}", "networking: {serviceSubnet: 10.0.0.0/28}",
		"networking: {serviceSubnet: 10.0.0.0/29}", "networking: {serviceSubnet: 'fd00::/107'}", "networking: {serviceSubnet: 'fd00::/108'}",
		"networking: {serviceSubnet: '10.0.0.0/16, fd00::/112'}", "networking: {serviceSubnet: '10.0.0.0/16,10.1.0.0/16'}", "networking: {serviceSubnet: 10.0.0.0}",
		"networking: {podSubnet: 010.0.0.1/16}", "networking: {podSubnet: 10.0.0.0./16}", "networking: {podSubnet: '10.0.0.0/16,'}",
		"networking: {podSubnet: 10.0.0.0/24}", "networking: {podSubnet: 10.0.0.0/25}", "networking: {podSubnet: 10.0.0.0/8}", "networking: {podSubnet: 10.0.0.0/7}",
		"networking: {podSubnet: 'fd00::/48'}", "networking: {podSubnet: 'fd00::/112'}",
		"networking: {podSubnet: 10.0.0.0/25}\ncontrollerManager: {extraArgs: {allocate-node-cidrs: 'false'}}",
		"networking: {podSubnet: 10.0.0.0/25}\ncontrollerManager: {extraArgs: {node-cidr-mask-size-ipv4: '26'}}",
		"networking: {podSubnet: '10.0.0.0/25,fd00::/56'}\ncontrollerManager: {extraArgs: {node-cidr-mask-size: '26'}}",
		"networking: {dnsDomain: Cluster.local}", "networking: {dnsDomain: cluster.local.}", "networking: {dnsDomain: k8s}",
		"apiServer: {certSANs: [API.example.com, '*.example.com', '::1']}", "apiServer: {certSANs: [a_b]}", "apiServer: {certSANs: ['a:6443']}", "apiServer: {certSANs: ['']}",
		"etcd: {local: {serverCertSANs: [Node1]}}", "etcd: {local: {peerCertSANs: [node1]}}", "etcd: {local: {dataDir: etcd}}", "certificatesDir: pki",
		"imageRepository: 'https://images.example.com'", "imageRepository: images.example.com/", "imageRepository: 'images.example.com:5000/k8s'",
		"dns: {imageRepository: images.example.com/DNS}", "apiServer: {extraArgs: {'': a}}",
		"etcd: {external: {endpoints: ['https://a:2379']" + tls, "etcd: {external: {endpoints: ['http://a:2379']" + tls, "etcd: {external: {endpoints: ['http://a:2379']}}",
		"etcd: {external: {endpoints: ['192.0.2.1:2379']" + tls, "etcd: {external: {endpoints: ['https://a:2379'], certFile: /b, keyFile: /c}}",
		"etcd: {external: {endpoints: ['https://a:2379'], caFile: a}}",
	} {
		// 1.24 does not check images or the names of arguments yet. It leaves those to the kubelet and the component.
		for _, version := range kubeadmVersions[1:] {
			file := tempFile(t, "kubeadm.yaml", fixture.InitFile(1, configHead(version)+line+"\n"))
			kubeadm := lab.Command{Path: lab.Program(t, "kubeadm-"+version), Args: []string{"config", "validate", "--config", file}}.Run(t)
			check := certlatch(t, "check", file)
			if denied := strings.Contains(check.Stdout, "config-invalid-value"); denied != (kubeadm.Code != 0) {
				t.Errorf("%s: %s\nkubeadm says: %s\ncertlatch says: %s", version, line, kubeadm.Output, check.Output)
			}
		}
	}
}
