package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// installWithOwnCA installs the chart on a pair from a CA that the test holds.
func installWithOwnCA(t *testing.T, cluster *lab.Cluster, values ...string) (*lab.Release, *fixture.Pair) {
	t.Helper()
	ca := fixture.NewCA("certlatch-ca")
	cluster.Kubectl(t, "create", "namespace", lab.Name).Must(t)
	storePair(t, cluster, "own", ca.Issue(fixture.Leaf{Names: []string{lab.ServiceName}}))
	return cluster.Install(t, append(values, "--set=tls.mode=existingSecret,tls.existingSecret=own",
		"--set-file=tls.caBundle="+tempFile(t, "ca.crt", ca.CertPEM))...), ca
}

func TestRollingRestartAndRenewalLoseNoVerdict(t *testing.T) {
	mostlyWaits(t)
	cluster := healthyCluster(t)
	release, ca := installWithOwnCA(t, cluster, "--set=webhook.failurePolicy=Fail,shutdownDelaySeconds=5")

	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	var streams sync.WaitGroup
	defer streams.Wait()
	defer stop()
	stream := func(name string, edit func(n int) error) {
		streams.Go(func() {
			n := 0
			for ; ctx.Err() == nil; n++ {
				if err := edit(n); err != nil {
					t.Errorf("%s edit %d: %v", name, n, err)
				}
				time.Sleep(40 * time.Millisecond)
			}
			t.Logf("MEASURED %d %s edits", n, name)
		})
	}
	stream("good", func(n int) error {
		return cluster.Write("kubectl", fixture.KubeadmConfig(fmt.Sprintf("%sclusterName: c%d\n", goodConfig, n)))
	})
	stream("bad", func(int) error {
		if err := cluster.Write("kubectl", fixture.KubeadmConfig(badConfig)); !apierrors.IsInvalid(err) {
			return fmt.Errorf("want a denial, got: %w", err)
		}
		return nil
	})

	release.Roll(t)
	renewed := ca.Issue(fixture.Leaf{Names: []string{lab.ServiceName}, NotAfter: time.Now().Add(700 * fixture.Day)})
	storePair(t, cluster, "own", renewed)
	for _, pod := range release.Pods() {
		pod.SyncVolumes(t)
	}
	awaitMetric(t, release, 2*float64(renewed.Cert.NotAfter.Unix()), "certlatch_tls_expiry_timestamp_seconds")
	for _, pod := range release.Pods() {
		conn, err := tls.Dial("tcp", pod.WebhookAddress, &tls.Config{RootCAs: ca.Pool(), ServerName: lab.ServiceName})
		lab.Check(t, err)
		if !conn.ConnectionState().PeerCertificates[0].Equal(renewed.Cert) {
			t.Error("a pod still serves the old certificate")
		}
		conn.Close()
	}
	release.Roll(t)
	if release.Metric(t, "certlatch_decisions_total", `decision="deny"`, `dry_run="false"`) == 0 {
		t.Error("the stream did not reach the new pods")
	}
}

func TestLosingTheCluster(t *testing.T) {
	t.Parallel()
	type repairCheck func() bool
	// Each case breaks a cluster of its own.
	run := func(name string, test func(*testing.T, *lab.Cluster, *lab.Release, repairCheck)) {
		t.Run(name, func(t *testing.T) {
			mostlyWaits(t)
			cluster := healthyCluster(t)
			release, ca := installWithOwnCA(t, cluster, "--set=replicas=1")
			// The founder's file passes only while there are facts.
			test(t, cluster, release, func() bool {
				hook := lab.Webhook{Address: release.Pods()[0].WebhookAddress, Client: lab.ClientFor(ca)}
				return hook.Review(t, fixture.Review(fixture.KubeadmConfig(badConfig), fixture.KubeadmConfig(goodConfig))).Allowed
			})
		})
	}

	run("the API server restarts", func(t *testing.T, cluster *lab.Cluster, release *lab.Release, repairPasses repairCheck) {
		cluster.StopAPIServer()
		awaitMetric(t, release, 0, "certlatch_facts_synced")
		if status, _ := lab.Get(release.Pods()[0].HealthAddress + "/readyz"); status != http.StatusOK || !repairPasses() {
			t.Errorf("the pod must stay ready (%d) and keep its last facts", status)
		}
		cluster.StartAPIServer(t)
		awaitMetric(t, release, 1, "certlatch_facts_synced")
		patchConfig(t, cluster, badConfig).Expect(t, 1, "fail on master01 and master02")
	})

	run("a watch is forbidden", func(t *testing.T, cluster *lab.Cluster, release *lab.Release, repairPasses repairCheck) {
		binding := cluster.Kubectl(t, "get", "clusterrolebinding", lab.Name, "--output=json").Must(t).Stdout
		cluster.Kubectl(t, "delete", "clusterrolebinding", lab.Name).Must(t)
		release.Roll(t)
		awaitMetric(t, release, 0, "certlatch_facts_synced")
		patchConfig(t, cluster, badConfig).Expect(t, 1, "no facts")
		if log := release.Pods()[0].Output(); repairPasses() || strings.Count(log, "is forbidden") != 5 {
			t.Errorf("want no facts, and one log line for each of the cluster role's five watches:\n%s", log)
		}
		cluster.KubectlWith(t, []byte(binding), "create", "--filename=-").Must(t)
		awaitMetric(t, release, 1, "certlatch_facts_synced")
		if !repairPasses() {
			t.Error("the facts did not come back")
		}
	})

	run("Events are forbidden", func(t *testing.T, cluster *lab.Cluster, release *lab.Release, _ repairCheck) {
		cluster.Kubectl(t, "delete", "rolebinding", lab.Name).Must(t)
		eventually(t, 1, func() lab.Result {
			return cluster.Kubectl(t, "auth", "can-i", "create", "events", "--as=system:serviceaccount:certlatch:certlatch")
		})
		patchConfig(t, cluster, "oops").Expect(t, 1, "config-unreadable")
		awaitMetric(t, release, 1, "certlatch_errors_total", "event_refused")
	})

	run("the webhook hangs", func(t *testing.T, cluster *lab.Cluster, release *lab.Release, _ repairCheck) {
		release.Pods()[0].Signal(syscall.SIGSTOP)
		// A fifth of the API server's own limit for a request, which would otherwise end the wait.
		started := time.Now()
		patchConfig(t, cluster, badConfig, "--request-timeout=12s").Must(t)
		t.Logf("MEASURED a hung webhook held kubectl for %s", time.Since(started))
		cluster.Kubectl(t, "get", "validatingwebhookconfiguration", lab.Name, "--output=jsonpath={.webhooks[*].timeoutSeconds}").Expect(t, 0, "3 3 3")
	})
}

func TestALoopInAuditModeStaysQuiet(t *testing.T) {
	mostlyWaits(t)
	policy := tempFile(t, "audit.yaml", []byte("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, verbs: [update], resources: [{resources: [secrets]}]}]\n"))
	auditLog := t.TempDir() + "/audit.log"
	cluster := lab.StartCluster(t, lab.ClusterOptions{Args: []string{"--audit-policy-file=" + policy, "--audit-log-path=" + auditLog}})
	cluster.Found(t)
	ca := fixture.NewCA("k3s-server-ca")
	leaf := fixture.Leaf{Names: fixture.Names(), Key: ca.Issue(fixture.Leaf{}).Key}
	lab.Check(t, cluster.Write("k3s-supervisor@master01", fixture.Serving(ca, leaf)))
	release := cluster.Install(t, "--set=mode=audit,replicas=1")
	before := len(release.Pods()[0].Output())

	const writes = 500
	started := time.Now()
	for n := range writes {
		time.Sleep(time.Until(started.Add(time.Duration(n) * time.Second / 50)))
		lab.Check(t, cluster.Write("k3s-supervisor@master01", fixture.Serving(ca, leaf)))
	}

	minutes := 1 + int(time.Since(started).Minutes())
	events, log := awaitEvents(t, cluster, 1), release.Pods()[0].Output()[before:]
	t.Logf("MEASURED %d writes in %s: %d Events, %d log lines", writes, time.Since(started), len(events), strings.Count(log, "\n"))
	if len(events) > minutes || events[0].Reason != "WouldDeny" || strings.Count(log, "\n") > minutes || !strings.Contains(log, "serving-cert-churn") {
		t.Errorf("want one Event and one log line a minute, got %+v and:\n%s", events, log)
	}
	if counted := release.Metric(t, "certlatch_findings_total", "serving-cert-churn", "would_deny"); counted < writes*0.9 {
		t.Errorf("only %v of the writes were counted", counted)
	}
	if audit := string(lab.ReadFile(t, auditLog)); !strings.Contains(audit, `"k3s-serving.certlatch.io/decision":"would_deny"`) ||
		!strings.Contains(audit, `"k3s-serving.certlatch.io/rules":"serving-cert-churn"`) {
		t.Error("the audit log lacks the annotations")
	}
}
