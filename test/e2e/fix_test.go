package e2e

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// fix runs in a directory of its own, for the undo files.
func fix(t *testing.T, cluster *lab.Cluster, dir string, args ...string) lab.Result {
	t.Helper()
	command := cluster.Command(lab.Certlatch(t), append([]string{"fix"}, args...)...)
	command.Dir = dir
	return command.Run(t)
}

// paste runs a printed command in a shell, as a user would.
func paste(t *testing.T, cluster *lab.Cluster, dir, line string) lab.Result {
	t.Helper()
	command := cluster.Command("sh", "-c", line)
	command.Dir, command.Env = dir, append(command.Env, "PATH="+filepath.Dir(lab.Program(t, "kubectl"))+":"+os.Getenv("PATH"))
	return command.Run(t)
}

// paragraphAfter returns what follows a text in the output, up to an empty line.
func paragraphAfter(t *testing.T, result lab.Result, opening string) string {
	t.Helper()
	_, rest, _ := strings.Cut(result.Expect(t, result.Code, opening).Stdout, opening)
	paragraph, _, _ := strings.Cut(rest, "\n\n")
	return paragraph
}

// throughProxy returns a kubeconfig for a proxy in front of the real API server, which hands each PATCH to the test.
func throughProxy(t *testing.T, cluster *lab.Cluster, onPatch func(w http.ResponseWriter, r *http.Request, forward http.Handler)) string {
	t.Helper()
	return frontOf(t, cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method == http.MethodPatch {
			onPatch(w, r, forward)
			return
		}
		forward.ServeHTTP(w, r)
	})
}

// frontOf is like throughProxy, for every request.
func frontOf(t *testing.T, cluster *lab.Cluster, handle func(w http.ResponseWriter, r *http.Request, forward http.Handler)) string {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: cluster.Address})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	t.Cleanup(front.Close)
	kubeconfig := tempFile(t, "kubeconfig", lab.ReadFile(t, cluster.Kubeconfig))
	cluster.Kubectl(t, "config", "set-cluster", "lab", "--kubeconfig", kubeconfig, "--server", front.URL, "--insecure-skip-tls-verify").Must(t)
	return kubeconfig
}

func TestFixRepairsTheEtcdPair(t *testing.T) {
	mostlyWaits(t)
	k, dir := newKubespray(t), t.TempDir()
	k.Install(t, "--set=replicas=1,latch.enabled=false")
	k.nodes[2].upload(t).Must(t)
	k.nodes[0].upgradeApply(t).Expect(t, 1, "failed to create etcd client")

	diff := []string{"-etcd.external.certFile: " + etcdSSL + "node-master03.pem", "+etcd.external.keyFile: " + etcdSSL + "node-master01-key.pem", "Nothing was changed"}
	fix(t, k.Cluster, dir).Expect(t, 1, append(diff, "Inferred")...)
	k.publishAll(t)
	fix(t, k.Cluster, dir).Expect(t, 1, append(diff, "Proven")...)
	policy := tempFile(t, "policy.yaml", []byte("rules: {version-skew: deny}"))
	fix(t, k.Cluster, dir, "--policy", policy).Expect(t, 1, "--policy "+policy)
	k.requirePair(t, "node-master03")

	t.Run("a concurrent edit makes it stop", func(t *testing.T) {
		kubeconfig := throughProxy(t, k.Cluster, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			k.Kubectl(t, "label", "configmap", "kubeadm-config", "team=platform")
			forward.ServeHTTP(w, r)
		})
		fix(t, k.Cluster, dir, "--apply", "--kubeconfig", kubeconfig).Expect(t, 2, "was edited after it was read")
		k.requirePair(t, "node-master03")
	})
	fix(t, k.Cluster, dir, "--apply", "--undo-dir=absent").Expect(t, 2, "cannot save the undo file")
	if left := fixture.Must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("files were left although nothing was changed: %v", left)
	}

	applied := fix(t, k.Cluster, dir, "--apply").Expect(t, 0, "Repaired kubeadm-config", "no findings")
	k.requirePair(t, "node-master01")
	k.nodes[0].upgradeApply(t).Must(t)
	fix(t, k.Cluster, dir, "--apply").Expect(t, 0, "Nothing to repair")

	paste(t, k.Cluster, dir, paragraphAfter(t, applied, "To undo it:")).Must(t)
	k.requirePair(t, "node-master03")
	k.Kubectl(t, "get", "configmap", "kubeadm-config", "--output=yaml").Must(t).Without(t, "certlatch.io/allow")

	t.Run("a lost reply, and an undo after a later edit", func(t *testing.T) {
		kubeconfig := throughProxy(t, k.Cluster, func(_ http.ResponseWriter, r *http.Request, forward http.Handler) {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		})
		undo := paragraphAfter(t, fix(t, k.Cluster, dir, "--apply", "--kubeconfig", kubeconfig).Must(t), "To undo it:")
		undo, repaired := strings.ReplaceAll(undo, kubeconfig, k.Kubeconfig), k.Config(t)
		k.requirePair(t, "node-master01")

		patchConfig(t, k.Cluster, repaired+"# a later edit\n").Must(t)
		paste(t, k.Cluster, dir, undo).Expect(t, 1, "Conflict")
		k.Kubectl(t, "get", "configmap", "kubeadm-config", "--output=yaml").Expect(t, 0, "a later edit").Without(t, "certlatch.io/allow")
		k.nodes[2].upload(t).Must(t)
		k.requirePair(t, "node-master03")
	})

	t.Run("what it may not read stops it", func(t *testing.T) {
		k.Kubectl(t, "create", "serviceaccount", "editor").Must(t)
		paste(t, k.Cluster, dir, `kubectl -n kube-system create role editor --verb=get,patch --resource=configmaps &&
			kubectl -n kube-system create rolebinding editor --role=editor --serviceaccount=kube-system:editor &&
			kubectl create clusterrole nodes --verb=list --resource=nodes &&
			kubectl create clusterrolebinding nodes --clusterrole=nodes --serviceaccount=kube-system:editor`).Must(t)
		editor := "--kubeconfig=" + k.KubeconfigFor(t, k.Token(t, "kube-system", "editor"))
		eventually(t, 1, func() lab.Result { return scan(t, k.Cluster, editor) })
		fix(t, k.Cluster, dir, "--apply", editor).Expect(t, 2, "--policy")
		k.requirePair(t, "node-master03")
	})

	k.SetNode(t, fixture.ControlPlaneNode("master04", 4, "v1.34.3"))
	lateJoiner := k.nodes[0].clone(t)
	lateJoiner.lay(t, "node-master04 node-master03")
	lateJoiner.publish(t, "master04")
	fix(t, k.Cluster, dir, "--apply").Expect(t, 1, "knows no edit", "missing on master01 and master02")
	k.requirePair(t, "node-master03")
}

func TestFixRemovesInvalidNames(t *testing.T) {
	mostlyWaits(t)
	cluster, dir, canary := healthyCluster(t), t.TempDir(), fixture.NewCanary()
	annotations := func() lab.Result {
		return cluster.Kubectl(t, "get", "secret", "k3s-serving", "--output=jsonpath={.metadata.annotations}").Must(t)
	}
	healthy := annotations().Stdout
	cluster.Kubectl(t, "annotate", "secret", "k3s-serving", "listener.cattle.io/cn-url=https://lb").Must(t)
	broken := annotations().Stdout
	release := cluster.Install(t, "--set=replicas=1")

	applied := fix(t, cluster, dir, "--apply").Expect(t, 0, "-metadata.annotations: https://lb", "no findings")
	repaired := annotations().Stdout
	paste(t, cluster, dir, paragraphAfter(t, applied, "To undo it:")).Must(t)
	if repaired != healthy || annotations().Stdout != broken {
		t.Errorf("repaired: %s\nundone: %s", repaired, annotations().Stdout)
	}

	release.Kill(t)
	cluster.Kubectl(t, "annotate", "secret", "k3s-serving", "listener.cattle.io/cn-key="+string(canary.PEM)).Must(t)
	output := fix(t, cluster, dir, "--apply").Expect(t, 0, "There is no undo").Output
	if saved := paste(t, cluster, dir, "cat *").Must(t).Output; canary.FoundIn(output+saved) != "" || strings.Contains(saved, "tls.key") {
		t.Errorf("a key leaked:\n%s%s", output, saved)
	}
}
