package e2e

import (
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestKubeadmAgrees(t *testing.T) {
	mostlyComputes(t)
	n := foundingNode(t)
	healthy := n.cluster.Config(t)

	t.Run("on the denial and on the repair", func(t *testing.T) {
		n.store(t, strings.ReplaceAll(healthy, "node-master01", "node-master03"))
		n.upgrade(t).Expect(t, 1, "failed to create etcd client", "node-master03.pem")

		repaired := n.cluster.Config(t)
		scan := n.cluster.Command(lab.Certlatch(t), "scan", "--output=json").Run(t).Expect(t, 1)
		for _, advice := range regexp.MustCompile(`(/\S+) is master03's own file.* Use (\S+),`).FindAllStringSubmatch(scan.Stdout, -1) {
			repaired = strings.Replace(repaired, advice[1], advice[2], 1)
		}
		n.store(t, repaired)
		n.upgrade(t).Must(t)
	})

	// Neither master02's nor master03's pair is on the node, so kubeadm's error tells which one it read.
	base := strings.Replace(fixture.Kubespray("master02"), "https://198.51.100.10:2379\n    - https://198.51.100.11:2379\n    - https://198.51.100.12:2379", n.etcdURL, 1)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(base) }
	const fatal, master02, master03 = "", "node-master02.pem", "node-master03.pem"

	for _, test := range []struct{ name, text, reads string }{
		{"duplicate key", base + "    certFile: /etc/ssl/etcd/ssl/node-master03.pem\n", master03},
		{"wrong-case key", base + "    certfile: /etc/ssl/etcd/ssl/node-master03.pem\n", master02},
		{"unknown key", base + "colour: 7\n", master02},
		{"wrong-case apiVersion and kind", edit("apiVersion", "APIVERSION", "kind", "Kind"), master02},
		{"second document", base + "---\n" + edit("master02", "master03"), master02},
		{"broken second document", base + "---\n]\n", master02},
		{"leading separator", "---\n" + base, master02},
		{"anchor and merge key", "x: &pair\n  certFile: /etc/ssl/etcd/ssl/node-master03.pem\n" + edit("certFile: /etc/ssl/etcd/ssl/node-master02.pem", "<<: *pair"), master03},
		{"JSON", strings.ReplaceAll(string(fixture.Must(yaml.YAMLToJSON([]byte(base)))), "/", `\/`), master02},
		{"no kind", edit("kind: ClusterConfiguration\n", ""), master02},
		{"version without v", edit("v1.34.3", "1.34.3"), master02},
		{"local and external", base + "  local: {dataDir: /var/lib/etcd}\n", master02},
		{"null argument", base + "apiServer: {extraArgs: {profiling: null}}\n", master02},
		{"IPv6 endpoint", edit("api.example.com:6443", `"[::1]:6443"`), master02},

		{"no apiVersion", edit("apiVersion: kubeadm.k8s.io/v1beta3\n", ""), fatal},
		{"removed apiVersion", edit("v1beta3", "v1beta2"), fatal},
		{"empty text", "", fatal},
		{"another kind first", "apiVersion: kubeadm.k8s.io/v1beta4\nkind: UpgradeConfiguration\n---\n" + base, fatal},
		{"flow style that is not JSON", "{apiVersion: kubeadm.k8s.io/v1beta3, kubernetesVersion: v1.34.3}", fatal},
		{"list arguments in v1beta3", base + "apiServer: {extraArgs: [{name: v, value: '2'}]}\n", fatal},
		{"map arguments in v1beta4", edit("v1beta3", "v1beta4") + "apiServer: {extraArgs: {v: '2'}}\n", fatal},
		{"unquoted number", base + "apiServer: {extraArgs: {v: 2}}\n", fatal},
		{"unquoted boolean", base + "apiServer: {extraArgs: {profiling: no}}\n", fatal},
		{"bad duration", base + "apiServer: {timeoutForControlPlane: 4 minutes}\n", fatal},
		{"scheme in the endpoint", edit("api.example.com", "https://api.example.com"), fatal},
		{"upper-case endpoint", edit("api.example.com", "API.example.com"), fatal},
		{"port out of range", edit("6443", "66443"), fatal},
		{"version without patch", edit("v1.34.3", "v1.34"), fatal},
	} {
		t.Run(test.name, func(t *testing.T) {
			n.store(t, test.text)
			upgrade, scan := n.upgrade(t), n.cluster.Command(lab.Certlatch(t), "scan").Run(t)
			if test.reads == fatal {
				upgrade.Expect(t, 1, "unable to fetch the kubeadm-config")
				scan.Expect(t, 1, "config-unreadable")
				return
			}
			upgrade.Expect(t, 1, "failed to create etcd client", test.reads)
			scan.Expect(t, 1, "etcd-cert-node-specific\n  etcd.external.certFile", ": "+etcdSSL+test.reads+" is ").Without(t, "config-unreadable")
		})
	}

	t.Run("no ClusterConfiguration key", func(t *testing.T) {
		renamed := fixture.KubeadmConfig("")
		renamed.Data = map[string]string{"clusterConfiguration": base}
		lab.Check(t, n.cluster.Write("kubeadm", renamed))
		n.upgrade(t).Expect(t, 1, "key value pair missing")
		n.cluster.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 1, "config-unreadable")
	})

	t.Run("two minors behind", func(t *testing.T) {
		n.store(t, strings.Replace(healthy, "v1.34.3", "v1.32.0", 1))
		n.upgrade(t).Expect(t, 1, "only supports deploying clusters")
		n.cluster.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 0, "version-skew", "would refuse")
	})

	for _, spelling := range []string{"etcd-certfile", "etcd_certfile"} {
		t.Run("repeated argument "+spelling, func(t *testing.T) {
			entry := "  - name: " + spelling + "\n    value: " + etcdSSL
			n.store(t, strings.Replace(healthy, "  extraArgs:\n", "  extraArgs:\n"+entry+master03+"\n"+entry+"node-master01.pem\n", 1))
			n.upgrade(t, "--dry-run").Expect(t, 0, "--"+spelling+"="+etcdSSL+master03)
			n.cluster.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 1, "etcd-cert-node-specific\n  apiServer.extraArgs.etcd-certfile: "+etcdSSL+master03)
		})
	}
}

func TestWhatKubeadmStoresDrawsNoFinding(t *testing.T) {
	mostlyComputes(t)
	cluster := clusters.Borrow(t)
	cluster.Found(t)
	for _, version := range []string{"1.24", "1.30", "1.34"} {
		for n, name := range []string{"master01", "master02", "master03"} {
			cluster.SetNode(t, fixture.ControlPlaneNode(name, n+1, "v"+version+".3"))
		}
		external := configFor(version, "master01")
		local, _, _ := strings.Cut(external, "etcd:")
		for _, text := range []string{local, external} {
			uploadConfig(t, cluster, version, text).Must(t)
			cluster.Command(lab.Certlatch(t), "scan", "--fail-on=warn").Run(t).Expect(t, 0, "no findings")
		}
	}
}
