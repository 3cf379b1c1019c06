package e2e

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestRelease(t *testing.T) {
	mostlyComputes(t)
	cluster := ownHealthyCluster(t, lab.Newest)
	// crane and Helm take only this address for a registry without TLS.
	address := lab.NewAddressOn(t, "127.0.0.1")
	crane := lab.Program(t, "crane")
	lab.Command{Path: crane, Args: []string{"registry", "serve", "--address", address}}.Start(t).WaitUntil(t, func() error { return lab.Listens(address) })

	dist, registry := t.TempDir(), address+"/team"
	runIn(t, lab.InProject(), "make", "release", "VERSION=9.8.7", "REGISTRY="+registry, "DIST="+dist, "PLATFORMS=linux", "HOMEPAGE="+homepage)
	out, image := dist+"/release", registry+"/certlatch:9.8.7"
	archive := "certlatch-9.8.7-linux-" + runtime.GOARCH + ".tar.gz"
	runIn(t, out, "sha256sum", "--check", "SHA256SUMS").Expect(t, 0, archive+": OK", archive+".sbom.json: OK", "certlatch-9.8.7.tgz: OK", "certlatch.yaml: OK", "krew.yaml: OK")
	runIn(t, out, "cat", archive+".sbom.json").Expect(t, 0, "k8s.io/client-go")
	runIn(t, out, "cat", "krew.yaml").Expect(t, 0, "/download/v9.8.7/"+archive, fmt.Sprintf("%x", sha256.Sum256(lab.ReadFile(t, out+"/"+archive))), "version: v9.8.7")
	// The sums must hold for the files on a release's page, which has no folders.
	runIn(t, out, "cat", "SHA256SUMS").Without(t, "/")

	unpacked := t.TempDir()
	for arch, machine := range map[string]byte{"amd64": 0x3e, "arm64": 0xb7} {
		platform := "--platform=linux/" + arch
		config := runIn(t, out, crane, "config", platform, image).Expect(t, 0, `"architecture":"`+arch+`"`).Stdout
		runIn(t, unpacked, "sh", "-c", `mkdir "$3" && "$0" export "$1" "$2" - | tar -xp -C "$3"`, crane, platform, image, arch)
		requireTheImage(t, config, unpacked+"/"+arch)
		const elfMachineOffset = 18
		if got := lab.ReadFile(t, unpacked+"/"+arch+"/certlatch")[elfMachineOffset]; got != machine {
			t.Errorf("the image for %s holds a binary for machine %#x", arch, got)
		}
	}
	binary := unpacked + "/" + runtime.GOARCH + "/certlatch"
	runIn(t, out, binary, "version").Expect(t, 0, "certlatch 9.8.7")
	if lab.Serve(t, binary, fixture.Leaf{}).Review(t, badEdit).Allowed {
		t.Error("the image's binary allowed the bad edit")
	}

	release := cluster.NewRelease(t)
	release.Run(t, "install", lab.Name, "oci://"+registry+"/charts/certlatch", "--plain-http", "--create-namespace").Must(t)
	if got := release.Deployment(t).Spec.Template.Spec.Containers[0].Image; got != image {
		t.Errorf("the pods name %s", got)
	}
	release.Chart = out + "/certlatch-9.8.7.tgz"
	release.Upgrade(t, "--set=replicas=1,policy.rules.version-skew=deny")
	patchConfig(t, cluster, badConfig).Expect(t, 1, "etcd-cert-node-specific")
	release.Run(t, "uninstall", lab.Name).Must(t)

	installCertManagerCRDs(t, cluster)
	cluster.Command(lab.Program(t, "kubectl"), "apply", "--validate=strict", "--filename", out+"/certlatch.yaml").Run(t).
		Expect(t, 0, "certificate.cert-manager.io/certlatch created", "validatingwebhookconfiguration")
	lab.WriteFile(t, out+"/kustomization.yaml", lab.ReadFile(t, lab.InProject("examples/gitops/kustomize/kustomization.yaml")))
	cluster.Command(lab.Program(t, "kubectl"), "apply", "--validate=strict", "--kustomize", out).Run(t).Must(t)
	scan(t, cluster, "--observe=0").Expect(t, 0, "audit mode")

	lab.Command{Path: "make", Args: []string{"release"}, Dir: lab.InProject(), Env: []string{"REGISTRY="}}.Run(t).Expect(t, 2, "Say where to push to")
}

// These share an API server too. The last step installs cert-manager's kinds, which would change what the others render.
func TestUpgradesAndOtherInstalls(t *testing.T) {
	mostlyComputes(t)
	cluster := ownHealthyCluster(t, lab.Newest)
	_, rest, _ := strings.Cut(string(lab.ReadFile(t, lab.InProject("Makefile"))), "RELEASED  := ")
	released, _, _ := strings.Cut(rest, "\n")
	// The two Helms take turns, so that each release costs one pass.
	for i, commit := range strings.Fields(released) {
		helm := []string{"helm-4", "helm-3"}[i%2]
		t.Run(commit+" upgrades and rolls back with "+helm, func(t *testing.T) { testUpgradeAndRollback(t, cluster, chartAt(t, commit), helm) })
	}
	t.Run("as a dependency in kube-system", func(t *testing.T) { testAsADependency(t, cluster) })
}

func chartAt(t *testing.T, commit string) string {
	t.Helper()
	dir := t.TempDir()
	runIn(t, lab.InProject(), "sh", "-c", `"$0" -c "safe.directory=$PWD" archive "$1" charts | tar -x -C "$2"`, installed(t, "git", "git"), commit, dir)
	return dir + "/charts/certlatch"
}

func imageOf(t *testing.T, chart string) string {
	t.Helper()
	var metadata struct{ AppVersion string }
	lab.Check(t, yaml.Unmarshal(lab.ReadFile(t, chart+"/Chart.yaml"), &metadata))
	return "certlatch:" + metadata.AppVersion
}

func testUpgradeAndRollback(t *testing.T, cluster *lab.Cluster, old, helm string) {
	release := cluster.NewRelease(t)
	current := release.Chart
	if imageOf(t, old) == imageOf(t, current) {
		t.Fatal("the chart still has the version of a release")
	}
	release.Helm, release.Chart = lab.Program(t, helm), old
	own := "--set=replicas=1,policy.rules.version-skew=deny"
	release.Apply(t, own)
	certificate := func() string {
		secret, err := cluster.Core.Secrets(lab.Name).Get(t.Context(), "certlatch-helm-tls", metav1.GetOptions{})
		lab.Check(t, err)
		return string(fixture.JSON(secret.Data))
	}
	first := certificate()
	requireVersionOf := func(chart string) {
		t.Helper()
		if image := release.Deployment(t).Spec.Template.Spec.Containers[0].Image; image != imageOf(t, chart) || certificate() != first {
			t.Fatalf("want the image %s, got %s; certificate kept: %t", imageOf(t, chart), image, certificate() == first)
		}
	}

	hasLatch := func() bool { return cluster.Kubectl(t, "get", "mutatingwebhookconfiguration", lab.Name).Code == 0 }
	hadLatch := hasLatch()
	release.Run(t, "upgrade", lab.Name, current, "--reuse-values").Must(t)
	requireVersionOf(current)
	if hasLatch() != hadLatch {
		t.Errorf("the latch was on: %t, and --reuse-values changed that", hadLatch)
	}
	release.Roll(t)
	patchConfig(t, cluster, strings.Replace(goodConfig, "v1.34.3", "v1.34.0", 1)).Expect(t, 1, "version-skew")

	// The new switches must work without the defaults that --reuse-values leaves out.
	release.Run(t, "upgrade", lab.Name, current, "--reuse-values", "--values", current+"/values-kubespray.yaml").Must(t)
	cluster.Kubectl(t, "get", "daemonset", "certlatch-agent", "--namespace", lab.Name, "--output=yaml").Expect(t, 0, "--mounts=/etc/kubernetes,/etc/ssl/etcd", "memory: 64Mi")

	release.Chart = current
	release.Apply(t, "--values", old+"/values.yaml", own)
	requireVersionOf(current)

	release.Run(t, "rollback", lab.Name, "1").Must(t)
	requireVersionOf(old)
	release.Kill(t)
	release.Run(t, "uninstall", lab.Name).Must(t)
	requireNothingLeft(t, cluster)
}

func testAsADependency(t *testing.T, cluster *lab.Cluster) {
	parent := t.TempDir()
	lab.WriteFile(t, parent+"/Chart.yaml", fmt.Appendf(nil, `{apiVersion: v2, name: platform, version: 1.0.0,
  dependencies: [{name: certlatch, version: '*', repository: 'file://%s', condition: certlatch.enabled}]}`, lab.InProject("charts/certlatch")))
	lab.WriteFile(t, parent+"/values.yaml", []byte(`
global: {environment: production}
certlatch:
  enabled: true
  commonLabels: {team: platform, app.kubernetes.io/name: other}
  webhook: {annotations: {owner: platform}}
  latch: {enabled: true}
  nodeAgent: {enabled: true}
  tls: {issuerRef: {name: company, kind: ClusterIssuer}}
`))
	helm := func(args ...string) lab.Result {
		return cluster.Command(lab.Program(t, "helm-4"), append(args, "--namespace=kube-system")...).Run(t).Must(t)
	}
	installCertManagerCRDs(t, cluster)
	helm("dependency", "update", parent)
	helm("install", "platform", parent)

	manifest := helm("get", "manifest", "platform").Without(t, "kind: Issuer", "name: other").Stdout
	if objects := strings.Count(manifest, "# Source:"); strings.Count(manifest, "\n    team: platform") != objects {
		t.Errorf("not all %d objects have the common label:\n%s", objects, manifest)
	}
	cluster.Kubectl(t, "get", "validatingwebhookconfiguration,mutatingwebhookconfiguration", "platform-certlatch", "--output=jsonpath={..annotations.owner}").Expect(t, 0, "platform platform")
	cluster.Kubectl(t, "get", "certificate", "platform-certlatch", "--output=jsonpath={.spec.issuerRef}").Expect(t, 0, `{"kind":"ClusterIssuer","name":"company"}`)
	scan(t, cluster, "--observe=0").Expect(t, 0, "from ConfigMap kube-system/platform-certlatch", "latch on")

	helm("upgrade", "platform", parent, "--set=certlatch.enabled=false")
	requireNothingLeft(t, cluster)
}
