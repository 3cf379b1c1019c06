package e2e

import (
	"slices"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestScan(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	scan := func(t *testing.T, args ...string) lab.Result {
		return cluster.Command(lab.Certlatch(t), append([]string{"scan", "--observe=0"}, args...)...).Run(t)
	}

	t.Run("healthy", func(t *testing.T) {
		scan(t).Expect(t, 0, "master01", "v1.34.3", "control-plane (founder)", "master03", "no findings").Without(t, "\x1b", "Webhook:")
		certlatch(t, "scan", "--kubeconfig", cluster.Kubeconfig, "--context", "lab").Expect(t, 0, "no findings")
		scan(t, "--context", "absent").Expect(t, 2, `context "absent"`)
	})

	t.Run("as a kubectl plugin", func(t *testing.T) {
		dir := t.TempDir()
		lab.Command{Path: "cp", Args: []string{lab.Certlatch(t), dir + "/kubectl-certlatch"}}.Run(t).Must(t)
		for argument, want := range map[string]string{"scan": "no findings", "--help": "kubectl certlatch [command]"} {
			command := cluster.Command(lab.Program(t, "kubectl"), "certlatch", argument)
			command.Env = append(command.Env, "PATH="+dir)
			command.Run(t).Expect(t, 0, want)
		}
	})

	t.Run("forbidden", func(t *testing.T) {
		cluster.Kubectl(t, "create", "serviceaccount", "viewer").Must(t)
		viewer := "--kubeconfig=" + cluster.KubeconfigFor(t, cluster.Token(t, "kube-system", "viewer"))
		scan(t, viewer).Expect(t, 2, "forbidden", "ConfigMap kubeadm-config", "Secret k3s-serving", "Nodes")

		cluster.Kubectl(t, "create", "clusterrole", "viewer", "--verb=get,list", "--resource=configmaps,nodes").Must(t)
		cluster.Kubectl(t, "create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--serviceaccount=kube-system:viewer").Must(t)
		eventually(t, 0, func() lab.Result { return scan(t, viewer) }).
			Expect(t, 0, "kubeadm-config, last written by kubeadm", "Could not read (forbidden): Secret k3s-serving, Secret rke2-serving, ValidatingWebhookConfigurations")
	})

	t.Run("agrees with check and serve", func(t *testing.T) {
		secret := fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{Names: fixture.Names()})
		secret.Annotations["listener.cattle.io/cn-url"] = "https://lb.example.com"
		lab.Check(t, cluster.Write("kubectl", secret))
		lab.Check(t, cluster.Write("kubectl", fixture.KubeadmConfig(badConfig)))
		scan(t).Expect(t, 1, "Use /etc/ssl/etcd/ssl/node-master01.pem")
		scanned := findingsIn(t, scan(t, "--output=json"))

		get := func(name string, args ...string) string {
			return tempFile(t, name, []byte(cluster.Kubectl(t, append([]string{"get", "--output=yaml"}, args...)...).Must(t).Stdout))
		}
		checked := findingsIn(t, certlatch(t, "check", get("objects", "configmap/kubeadm-config", "secret/k3s-serving"), "--output=json",
			"--cluster", get("nodes", "nodes"), "--cluster", get("info", "configmap/cluster-info", "--namespace=kube-public")))
		if len(scanned) != 3 || !slices.Equal(scanned, checked) {
			t.Fatalf("scan: %v\ncheck: %v", scanned, checked)
		}

		cluster.Kubectl(t, "delete", "configmap/kubeadm-config", "secret/k3s-serving").Must(t)
		scan(t).Expect(t, 2, "nothing to judge")
		mirrors := fixture.JSON(fixture.Mirrors(1)[0])
		cluster.KubectlWith(t, mirrors, "create", "--filename=-").Must(t)
		scan(t).Expect(t, 1, "config-removed", "it has no such ConfigMap")
		cluster.KubectlWith(t, mirrors, "delete", "--filename=-", "--force").Must(t)
		cluster.Install(t)
		objects := map[string]fixture.Object{"kubeadm-config": fixture.KubeadmConfig(badConfig), "k3s-serving": secret}
		for _, f := range scanned {
			denial := cluster.KubectlWith(t, fixture.JSON(objects[f.Object]), "create", "--filename=-")
			// A certificate and its key are one cause.
			if f.Field == "etcd.external.keyFile" {
				denial.Expect(t, 1, "The same holds for its key in keyFile").Without(t, f.Field)
				continue
			}
			denial.Expect(t, 1, f.Field+": ["+f.Rule+"] "+f.Message)
		}
	})

	t.Run("honours an override", func(t *testing.T) {
		lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(badConfig)))
		cluster.Kubectl(t, "annotate", "configmap", "kubeadm-config", overrideIn(t, scan(t).Expect(t, 1))).Must(t)
		scan(t).Expect(t, 0, "Allowed by the override")
		scan(t, "--fail-on=warn").Expect(t, 1)
	})

	t.Run("uses the installed policy", func(t *testing.T) {
		lab.Check(t, cluster.Write("kubeadm", fixture.KubeadmConfig(badConfig)))
		cluster.NewRelease(t).Apply(t, "--set=policy.kubeadm.sharedFiles={/etc/ssl/etcd/ssl/*}")
		scan(t).Expect(t, 0, "Policy:  the installed one", "no findings")
		scan(t, "--policy", tempFile(t, "policy.yaml", nil)).Expect(t, 1, "Policy:  from --policy")
	})

	t.Run("a cluster of another kind", func(t *testing.T) {
		cluster.Kubectl(t, "delete", "nodes", "--all").Must(t)
		cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
		eventually(t, 0, func() lab.Result { return cluster.Kubectl(t, "delete", "configmap", "kubeadm-config") })
		scan(t).Expect(t, 2, "nothing to judge")
	})

	t.Run("unreachable", func(t *testing.T) {
		cluster.StopAPIServer()
		scan(t).Expect(t, 2, "cannot read the cluster at https://"+cluster.Address)
	})
}
