package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func TestNothingFromAnObjectEscapes(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	release, ca := installWithOwnCA(t, cluster, "--set=mode=audit,replicas=1")
	pod := release.Pods()[0]
	hook := lab.Webhook{pod.WebhookAddress, lab.ClientFor(ca)}
	canary := fixture.NewCanary()
	var seen strings.Builder

	for _, object := range canary.Objects() {
		seen.Write(fixture.JSON(hook.Review(t, fixture.Review(canary.Healthy(object), object))))
		seen.WriteString(certlatch(t, "check", tempFile(t, "object.json", fixture.JSON(object))).Output)
		// Storing it feeds the watch, the gauge and scan. The API server itself refuses a few.
		_ = cluster.Write("kubectl", object)
	}
	key := tempFile(t, "tls.key", canary.PEM)
	encoded := tempFile(t, "tls.b64", []byte(base64.StdEncoding.EncodeToString(canary.PEM)))
	for _, args := range [][]string{{"check", key}, {"check", encoded}, {"scan", "--policy", key}, {"scan", "--kubeconfig", key}, {"preflight", "--config", key}} {
		seen.WriteString(certlatch(t, args...).Expect(t, 2).Output)
	}
	seen.WriteString(cluster.Command(lab.Certlatch(t), "scan").Run(t).Output)
	seen.Write(fixture.JSON(awaitEvents(t, cluster, 3)))
	_, metrics := lab.Get(pod.MetricsAddress + "/metrics")
	if leak := canary.FoundIn(seen.String() + metrics + pod.Output()); leak != "" {
		t.Errorf("the key leaked: %s", leak)
	}
	if !strings.Contains(seen.String(), "redacted") {
		t.Error("no message tried to quote the key")
	}

	t.Run("client-go's logs appear at debug only, and without bodies", func(t *testing.T) {
		secret := canary.Healthy(&corev1.Secret{}).(*corev1.Secret)
		secret.Data["tls.key"] = canary.PEM
		lab.Check(t, cluster.Write("kubectl", secret))
		for level, want := range map[string]bool{"debug": true, "info": false} {
			s := lab.Serve(t, lab.Certlatch(t), fixture.Leaf{}, "--kubeconfig="+cluster.Kubeconfig, "--log-level="+level)
			s.AwaitReadiness(t, "ok")
			if log := s.Output(); strings.Contains(log, `"logger":"client-go"`) != want || canary.FoundIn(log) != "" || strings.Contains(log, "Response Body") {
				t.Errorf("at %s:\n%s", level, log)
			}
		}
	})

	// The API server drops a warning with a control character in it, and cuts long ones.
	lab.Check(t, cluster.Write("kubectl", fixture.KubeadmConfig(goodConfig)))
	forged := strings.Replace(goodConfig, "/etc/ssl/etcd/ssl/node-master01.pem", `"/node-x\n{\"level\":\"FORGED\"}\n\e[31m\u202e`+strings.Repeat("é", 400)+`.pem"`, 1)
	release.Roll(t)
	output := patchConfig(t, cluster, forged).Expect(t, 0, "would deny", "FORGED", "certlatch.io/allow=etcd-cert-node-specific.").Output
	output += release.Pods()[0].Output() + cluster.Command(lab.Certlatch(t), "scan").Run(t).Expect(t, 1, "FORGED").Output
	if strings.ContainsAny(output, "\x1b\u202e") || strings.Contains(output, "\n{\"level\":\"FORGED") {
		t.Errorf("text from the object got through raw:\n%q", output)
	}
}
