// Command pin has a released binary write all that its users store, for the test that later releases open it.
// It needs root, for kubeadm --rootfs.
//
//	go run ./test/pin BINARY pkg/rules/testdata/released/VERSION
package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// release is one binary, and the folder for its data.
type release struct {
	lab.T
	binary, folder string
	cluster        *lab.Cluster
}

func main() {
	lab.Main(func(t lab.T) {
		if len(os.Args) != 3 {
			t.Fatalf("usage: pin BINARY FOLDER")
		}
		r := &release{t, fixture.Must(filepath.Abs(os.Args[1])), os.Args[2], lab.StartCluster(t, lab.ClusterOptions{})}
		r.cluster.Found(t)
		for _, node := range fixture.FaultNodes() {
			r.cluster.SetNode(t, node)
		}
		r.pinTokens(r.pinPolicy())
		// Reports and fix came together.
		if r.run("fix", "--help").Code == 0 {
			r.pinUndoFiles()
			r.pinReports()
		}
	})
}

func (r *release) run(args ...string) lab.Result { return r.cluster.Command(r.binary, args...).Run(r) }

func (r *release) save(name string, data []byte) string {
	return lab.WriteFile(r, filepath.Join(r.folder, name), data)
}

// pinPolicy saves a policy with every key, and every rule that the release has.
func (r *release) pinPolicy() (levels map[string]string) {
	var infos []struct{ ID string }
	lab.Check(r, json.Unmarshal([]byte(r.run("rules", "--output=json").Must(r).Stdout), &infos))
	levels = map[string]string{}
	for _, info := range infos {
		levels[info.ID] = "deny"
	}
	file := r.save("policy.yaml", fixture.Must(yaml.Marshal(map[string]any{
		"mode": "audit", "rules": levels, "exemptUsers": []string{"breakglass"},
		"kubeadm": map[string]any{"denyKubeadmWrites": true, "trustFoundingNode": false, "sharedFiles": []string{"/opt/shared/client.pem"}},
		"serving": map[string]any{"requiredNames": []string{"lb.example.com"}},
	})))
	r.run("check", lab.InProject("examples", "kubeadm-config-bad.yaml"), "--policy", file).Expect(r, 1, "etcd-cert-node-specific")
	return levels
}

// pinTokens saves the override that the webhook prints for each fault, with every rule raised to a denial.
func (r *release) pinTokens(levels map[string]string) {
	policy := lab.WriteFile(r, filepath.Join(r.TempDir(), "policy.json"), fixture.JSON(map[string]any{"rules": levels}))
	tokens := map[string]string{}
	for _, fault := range fixture.Faults() {
		if levels[fault.Rule] == "" {
			continue
		}
		server := lab.Serve(r, r.binary, fixture.Leaf{}, "--kubeconfig="+r.cluster.Kubeconfig, "--policy="+policy)
		server.AwaitReadiness(r, "ok")
		if fault.Earlier != nil {
			for _, version := range append(fault.Earlier, fault.Stored) {
				secret := version.(*corev1.Secret).DeepCopy()
				secret.ManagedFields = nil
				lab.Check(r, r.cluster.Write(version.GetManagedFields()[0].Manager, secret))
			}
			// A review that came before the watch would put the history out of order.
			time.Sleep(time.Second)
		}
		answer := fixture.JSON(server.Review(r, fixture.Review(fault.Stored, fault.Proposed)))
		tokens[fault.Key()] = string(regexp.MustCompile(fault.Rule + `\.[0-9a-f]{8}`).Find(answer))
		if tokens[fault.Key()] == "" {
			r.Fatalf("no token for %s: %s", fault.Key(), answer)
		}
		server.Kill()
		r.cluster.Kubectl(r, "delete", "secret", "k3s-serving", "--ignore-not-found").Must(r)
	}
	r.save("tokens.yaml", fixture.Must(yaml.Marshal(tokens)))
}

func (r *release) pinUndoFiles() {
	lab.Check(r, r.cluster.Write("kubeadm", fixture.KubeadmConfig(fixture.Kubespray("master03"))))
	secret := fixture.Serving(fixture.NewCA("k3s-server-ca"), fixture.Leaf{Names: fixture.Names()})
	secret.Annotations["listener.cattle.io/cn-lb"] = "https://lb"
	lab.Check(r, r.cluster.Write("kubectl-edit", secret))
	dir := r.TempDir()
	r.run("fix", "--apply", "--undo-dir", dir).Must(r)
	for _, object := range []string{"kubeadm-config", "k3s-serving"} {
		r.save("undo-"+object+".json", lab.ReadFile(r, fixture.Must(filepath.Glob(dir + "/*" + object + "*"))[0]))
	}
}

// Nothing listens on the etcd endpoint, which is on loopback because preflight dials it.
const written = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
controlPlaneEndpoint: api.example.com:6443
etcd:
  external:
    endpoints: [https://127.45.0.1:2379]
    caFile: /etc/ssl/etcd/ssl/ca.pem
    certFile: /etc/ssl/etcd/ssl/client.pem
    keyFile: /etc/ssl/etcd/ssl/client-key.pem
apiServer:
  extraArgs:
  - {name: encryption-provider-config, value: /etc/kubernetes/pki/seal.yaml}
`

// pinReports saves two reports that between them have a finding of every rule on a node, and the text that was stored then.
func (r *release) pinReports() {
	stored := strings.Replace(written, ":2379]", ":2379, https://127.45.0.2:2379]", 1) +
		"  - {name: audit-policy-file, value: /etc/kubernetes/pki/audit.yaml}\n  certSANs: [lb.example.com]\n"
	r.save("stored.yaml", []byte(stored))
	lab.Check(r, r.cluster.Write("kubeadm", fixture.KubeadmConfig(stored)))

	root, ca := r.TempDir(), fixture.NewCA("etcd-ca")
	pair := ca.Issue(fixture.Leaf{NotAfter: fixture.InDays(10)})
	for file, content := range map[string]string{
		"/etc/ssl/etcd/ssl/ca.pem": string(ca.CertPEM), "/etc/ssl/etcd/ssl/client.pem": string(pair.CertPEM), "/etc/ssl/etcd/ssl/client-key.pem": string(pair.KeyPEM),
		"/etc/kubernetes/pki/seal.yaml":       string(fixture.EncryptionFile(fixture.AESCBC("key1", fixture.NewSecret()))),
		"/etc/kubernetes/kubeadm-config.yaml": string(fixture.InitFile(1, written)),
	} {
		lab.WriteFile(r, root+file, []byte(content))
	}
	for _, phase := range []string{"certs", "kubeconfig", "control-plane"} {
		r.cluster.Command(lab.Program(r, "kubeadm-"+lab.Newest), "--rootfs", root, "init", "phase", phase, "all", "--config=/etc/kubernetes/kubeadm-config.yaml").Run(r).Must(r)
	}
	const damage = `cd etc/kubernetes && cp admin.conf kubelet.conf && rm pki/front-proxy-client.key && sed -i 's/leader-elect=true/leader-elect=false/' manifests/kube-scheduler.yaml`
	for name, script := range map[string]string{"damaged": damage, "no-pair": "rm etc/ssl/etcd/ssl/client*"} {
		copied := r.TempDir()
		lab.Command{Path: "sh", Args: []string{"-c", `cp -a "$0/." . && ` + script, root}, Dir: copied}.Run(r).Must(r)
		r.run("preflight", "--root", copied, "--kubeconfig", r.cluster.Kubeconfig, "--publish", "--node=master01").Expect(r, 1, "Published")
		r.save("report-"+name+".json", []byte(r.node("master01").Annotations["certlatch.io/node-report"]+"\n"))
	}
}

func (r *release) node(name string) *corev1.Node {
	return fixture.Must(r.cluster.Core.Nodes().Get(context.Background(), name, metav1.GetOptions{}))
}
