package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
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
	hook := lab.Webhook{Address: pod.WebhookAddress, Client: lab.ClientFor(ca)}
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

// Unlike a key, these canaries look like any other word, so only their place can keep them in.
func TestNothingInAPlaceForSecretsEscapes(t *testing.T) {
	mostlyComputes(t)
	k, random := newKubespray(t), rand.New(rand.NewPCG(3, 4))
	n, release, dir := k.nodes[0], k.Install(t, "--set=mode=audit,replicas=1"), t.TempDir()
	var canaries []string
	canary := func() string {
		canaries = append(canaries, fmt.Sprint(1_000_000_000+random.IntN(1_000_000_000)))
		return canaries[len(canaries)-1]
	}
	var seen strings.Builder
	for _, place := range []string{
		"extraEnvs: [{name: HTTPS_PROXY, value: 'http://me:%s@proxy'}]", "extraEnvs: [{name: A, value: 'a,%s'}]", "extraEnvs: [{name: PIN, value: %s}]",
		"extraEnvs: [{name: A, value: [%s]}]", "extraEnvs: {A: %s}", "extraArgs: [{name: master, value: 'https://me:%s@192.0.2.10'}]",
		"extraArgs: [{name: client-secret, value: '%s'}]", "extraArgs: [{name: password, value: %s}]", "apiToken: '%s'",
	} {
		with := func(text string) string { return text + "controllerManager: {" + fmt.Sprintf(place, canary()) + "}\n" }
		stored := with(strings.Replace(strings.ReplaceAll(k.healthy, "node-master01", "node-master03"), "controllerManager: {}\n", "", 1))
		seen.WriteString(patchConfig(t, k.Cluster, stored).Must(t).Output)
		n.write(t, nodeConfigFile, fixture.InitFile(1, with(n.kubesprayConfig("master01"))))
		n.replaceIn(t, managerManifest, "    - kube-controller-manager\n", "    - kube-controller-manager\n    - --client-secret="+canary()+"\n    - --master=https://me:"+canary()+"@a\n")
		for _, format := range []string{"text", "json"} {
			seen.WriteString(n.preflight(t, "--publish", "--offline", "-o", format).Output + scan(t, k.Cluster, "-o", format).Output)
		}
		for _, format := range []string{"text", "json", "sarif", "github"} {
			seen.WriteString(certlatch(t, "check", "-o", format, tempFile(t, "kubeadm.yaml", []byte(stored))).Output)
		}
		seen.WriteString(fix(t, k.Cluster, dir, "--apply").Output + k.Kubectl(t, "get", "nodes,events", "--output=json").Must(t).Output)
	}
	seen.Write(fixture.JSON(awaitEvents(t, k.Cluster, 9)))
	all := seen.String() + release.Pods()[0].Output() + paste(t, k.Cluster, dir, "cat *").Stdout
	for _, word := range canaries {
		if at := strings.Index(all, word); at >= 0 {
			t.Errorf("a secret leaked: %s", all[max(at-200, 0):at+len(word)])
		}
	}
	if !strings.Contains(all, "(not shown)") {
		t.Error("no message tried to quote a secret")
	}
}

func TestNoOutputCarriesACommandToARunner(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	var seen string
	for i, command := range []string{"##[error]a", "##vso[task.setvariable variable=a]b", "\n::error::a"} {
		cluster.Kubectl(t, "annotate", "secret", "k3s-serving", fmt.Sprint("listener.cattle.io/cn-", i, "=", command)).Must(t)
		stored := goodConfig + fmt.Sprintf("apiServer: {certSANs: [%q], extraArgs: {%[1]q: %[1]q}}\n%[1]q: a\n", command)
		patchConfig(t, cluster, stored).Must(t)
		file := tempFile(t, strings.TrimSpace(command)+".yaml", []byte(stored))
		for _, format := range []string{"text", "json"} {
			seen += scan(t, cluster, "--names", "--observe=0", "-o", format).Output + certlatch(t, "check", "-o", format, file).Output
		}
		seen += fix(t, cluster, t.TempDir()).Output + certlatch(t, "check", "-o", "sarif", file).Output + certlatch(t, "check", file+".absent").Output
	}
	if found := regexp.MustCompile(`(?m).*(##(vso)?\[|^\s*::).*`).FindString(seen); found != "" || !strings.Contains(seen, "task.setvariable") {
		t.Errorf("got %q", found)
	}
}
