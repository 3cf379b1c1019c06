package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func template(t *testing.T, helm string, args ...string) lab.Result {
	t.Helper()
	return lab.Command{Path: lab.Program(t, helm), Args: append([]string{"template", lab.Name, lab.InProject("charts/certlatch")}, args...)}.Run(t)
}

func installCertManagerCRDs(t *testing.T, cluster *lab.Cluster) {
	t.Helper()
	cluster.Kubectl(t, "create", "--filename=testdata/cert-manager-crds.yaml").Must(t)
	eventually(t, 0, func() lab.Result { return cluster.Kubectl(t, "get", "issuers,certificates") })
}

// issueAsCertManager does the part of cert-manager's controllers, from what the chart's objects ask for.
func issueAsCertManager(t *testing.T, cluster *lab.Cluster) {
	t.Helper()
	source := cluster.Kubectl(t, "get", "validatingwebhookconfiguration", lab.Name, `--output=jsonpath={.metadata.annotations.cert-manager\.io/inject-ca-from}`).Must(t).Stdout
	namespace, name, _ := strings.Cut(source, "/")
	asked := strings.Fields(cluster.Kubectl(t, "get", "certificate", name, "--namespace", namespace, "--output=jsonpath={.spec.secretName} {.spec.dnsNames[*]}").Must(t).Stdout)

	ca := fixture.NewCA("certlatch-ca")
	storePair(t, cluster, asked[0], ca.Issue(fixture.Leaf{Names: asked[1:]}))
	var patch []map[string]any
	for i := range 3 {
		patch = append(patch, map[string]any{"op": "add", "path": fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", i), "value": ca.CertPEM})
	}
	cluster.Kubectl(t, "patch", "validatingwebhookconfiguration", lab.Name, "--type=json", "--field-manager=cert-manager-cainjector", "--patch", string(fixture.JSON(patch))).Must(t)
}

func storePair(t *testing.T, cluster *lab.Cluster, name string, pair *fixture.Pair) {
	t.Helper()
	cluster.KubectlWith(t, fixture.JSON(&corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{"tls.crt": pair.CertPEM, "tls.key": pair.KeyPEM},
	}), "apply", "--namespace", lab.Name, "--filename=-").Must(t)
}

func TestHelmLifecycle(t *testing.T) {
	t.Parallel()
	for _, helm := range []string{"helm-3", "helm-4"} {
		t.Run(helm, func(t *testing.T) {
			mostlyComputes(t)
			cluster := ownHealthyCluster(t, lab.Newest)
			cluster.Kubectl(t, "create", "namespace", lab.Name).Must(t)
			lifecycle := func(t *testing.T, mode string, afterInstall func(), values ...string) {
				release := cluster.NewRelease(t)
				release.Helm, values = lab.Program(t, helm), append(values, "--set=replicas=1")
				release.Apply(t, values...).Expect(t, 0, "with TLS from "+mode)
				afterInstall()
				release.Roll(t)
				certificate := func() string { return string(lab.ReadFile(t, release.Pods()[0].Root+"/etc/certlatch/tls/tls.crt")) }
				first, template := certificate(), release.Deployment(t).Spec.Template.String()
				patchConfig(t, cluster, badConfig).Expect(t, 1, "etcd-cert-node-specific")

				release.Upgrade(t, append(values, "--set=policy.rules.etcd-cert-node-specific=warn")...)
				patchConfig(t, cluster, badConfig, "--dry-run=server").Expect(t, 0, "Warning")
				if certificate() != first || release.Deployment(t).Spec.Template.String() == template {
					t.Error("a change of policy must keep the certificate and roll the pods")
				}

				release.Run(t, "rollback", lab.Name).Must(t)
				release.Roll(t)
				patchConfig(t, cluster, badConfig).Expect(t, 1, "etcd-cert-node-specific")
				if certificate() != first {
					t.Error("the rollback changed the certificate")
				}
				release.Run(t, "uninstall", lab.Name).Must(t)
				requireNothingLeft(t, cluster)
			}

			t.Run("helm, also when cert-manager arrives later", func(t *testing.T) {
				lifecycle(t, "helm", func() { installCertManagerCRDs(t, cluster) })
			})
			t.Run("certManager", func(t *testing.T) {
				lifecycle(t, "certManager", func() { issueAsCertManager(t, cluster) })
				cluster.Kubectl(t, "get", "issuers,certificates", "--all-namespaces").Expect(t, 0, "No resources found")
			})
			t.Run("existingSecret", func(t *testing.T) {
				installed(t, "openssl", "openssl")
				dir := t.TempDir()
				generate := lab.Command{Path: lab.InProject("certs/generate.sh"), Args: []string{dir}}
				generate.Run(t).Must(t)
				firstCA := tempFile(t, "ca.crt", lab.ReadFile(t, dir+"/ca.crt"))
				generate.Run(t).Must(t) // a renewal, which the first CA must still cover
				cluster.Kubectl(t, "create", "secret", "tls", "by-hand", "--namespace", lab.Name, "--cert", dir+"/tls.crt", "--key", dir+"/tls.key").Must(t)
				lifecycle(t, "existingSecret", func() {}, "--set=tls.mode=existingSecret,tls.existingSecret=by-hand", "--set-file=tls.caBundle="+firstCA)
			})
		})
	}
}

func TestChartOptions(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	digest := "sha256:" + strings.Repeat("ab", 32)
	release := cluster.NewRelease(t)
	release.Upgrade(t, "--values", tempFile(t, "values.yaml", []byte(`
guard: {k3sServing: false, rke2Serving: false}
policy: {rules: {config-removed: off}}
image: {registry: images.example.com, digest: "`+digest+`"}
imagePullSecrets: [name: pull]
ports: {webhook: 10443, metrics: 10080, health: 10081}
networkPolicy: {enabled: true, webhookFrom: [ipBlock: {cidr: 192.0.2.0/24}]}
dashboard: {enabled: true}
`)))
	spec := release.Deployment(t).Spec.Template.Spec
	if got := spec.Containers[0].Image; got != "images.example.com/certlatch@"+digest || len(spec.ImagePullSecrets) != 1 {
		t.Errorf("image %s, pull secrets %v", got, spec.ImagePullSecrets)
	}
	awaitMetric(t, release, 2, "certlatch_facts_synced")
	patchConfig(t, cluster, badConfig).Expect(t, 1, "etcd-cert-node-specific")
	cluster.Kubectl(t, "delete", "configmap", "kubeadm-config", "--dry-run=server").Must(t).Without(t, "Warning")
	cluster.Kubectl(t, "get", "validatingwebhookconfiguration,role", lab.Name, "--output=yaml").Must(t).Without(t, "secrets", "k3s-serving")
	cluster.Kubectl(t, "get", "networkpolicy/certlatch", "pdb/certlatch", "configmap/certlatch-dashboard", "--namespace", lab.Name).Must(t)

	t.Run("the pod is restricted", func(t *testing.T) {
		cluster.Kubectl(t, "label", "namespace", lab.Name, "pod-security.kubernetes.io/enforce=restricted").Must(t)
		create := func() lab.Result {
			pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Name: "certlatch"}, Spec: spec}
			return cluster.KubectlWith(t, fixture.JSON(pod), "create", "--namespace", lab.Name, "--dry-run=server", "--filename=-")
		}
		spec.HostNetwork = true
		eventually(t, 1, create).Expect(t, 1, "violates PodSecurity")
		spec.HostNetwork = false
		create().Must(t)
	})
}

func TestBadValuesFailAtRenderTime(t *testing.T) {
	mostlyComputes(t)
	key := base64.StdEncoding.EncodeToString(fixture.NewCA("ca").KeyPEM)
	for args, reason := range map[string]string{
		"--set=webhook.failurePolicy=Fail,mode=audit":                                    "audit mode promises",
		"--set=webhook.failurePolicy=Fail,policy.mode=audit":                             "audit mode promises",
		"--set=webhook.failurePolicy=Fail --kube-version=1.27.9+k3s1":                    "needs Kubernetes 1.28",
		"--kube-version=1.23.0":                                                          "incompatible",
		"--set=tls.mode=existingSecret,tls.existingSecret=a":                             "needs both",
		"--set=tls.existingSecret=a":                                                     "only with tls.mode existingSecret",
		"--set=tls.mode=existingSecret,tls.existingSecret=a,tls.caBundle=" + key:         "certificates and no key",
		"--set=tls.mode=helm,tls.issuerRef.name=a":                                       "only with tls.mode certManager",
		"--set=tls.issuerRef.kind=Issuer":                                                "name",
		"--set=enabled=false":                                                            "certlatch.enabled",
		"--set=nodeAgent.enabled=true,guard.kubeadmConfig=false":                         "needs guard.kubeadmConfig",
		"--set=nodeAgent.hostPaths={etc}":                                                "hostPaths",
		"--set=tls.mode=acme":                                                            "certManager",
		"--set=policy.rules.etcd-cert-nodespecific=warn":                                 "no rule etcd-cert-nodespecific",
		"--set=policy.rules.version-skew=block":                                          "version-skew",
		"--set=policy.exemptUsers={system:masters}":                                      "is a group",
		"--set=policy.kubeadm.sharedFiles={client.pem}":                                  "sharedFiles",
		"--set=replica=3":                                                                "replica",
		"--set=image.repository=null":                                                    "repository",
		"--set=shutdownDelaySeconds=null":                                                "shutdownDelaySeconds",
		"--set=ports.metrics=9445":                                                       "must differ",
		"--set=guard.kubeadmConfig=false,guard.k3sServing=false,guard.rke2Serving=false": "nothing to guard",
	} {
		for _, helm := range []string{"helm-3", "helm-4"} {
			template(t, helm, strings.Fields(args)...).Expect(t, 1, reason).Without(t, key)
		}
	}
}

func TestMonitoring(t *testing.T) {
	mostlyComputes(t)
	var rule struct{ Spec any }
	rendered := template(t, "helm-4", "--set=prometheusRule.enabled=true", "--show-only=templates/monitoring.yaml").Must(t).Stdout
	lab.Check(t, yaml.Unmarshal([]byte(rendered), &rule))
	dir := filepath.Dir(tempFile(t, "alerts.yaml", fixture.JSON(rule.Spec)))
	lab.WriteFile(t, dir+"/test.yaml", lab.ReadFile(t, "testdata/alerts_test.yaml"))
	promtool := func(args ...string) lab.Result {
		return lab.Command{Path: lab.Program(t, "promtool"), Args: args, Dir: dir}.Run(t)
	}
	promtool("test", "rules", "test.yaml").Expect(t, 0, "SUCCESS")

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	lab.Check(t, json.Unmarshal(lab.ReadFile(t, lab.InProject("charts/certlatch/files/dashboard.json")), &dashboard))
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		queries += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, panel.Targets[0].Expr)
	}
	promtool("check", "rules", tempFile(t, "queries.yaml", []byte(queries))).Expect(t, 0, "15 rules found")

	template(t, "helm-4", "--set=serviceMonitor.enabled=true,serviceMonitor.labels.release=prometheus", "--show-only=templates/monitoring.yaml").
		Expect(t, 0, "kind: ServiceMonitor", "release: prometheus", "port: metrics")
}
