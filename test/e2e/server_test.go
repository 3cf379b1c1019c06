package e2e

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

var badEdit = fixture.Review(fixture.KubeadmConfig(goodConfig), fixture.KubeadmConfig(badConfig))

func TestServer(t *testing.T) {
	mostlyComputes(t)
	binary := lab.Certlatch(t)

	t.Run("without a cluster, until the end of its shutdown delay", func(t *testing.T) {
		s := lab.Serve(t, binary, fixture.Leaf{}, "--shutdown-delay=5s", "--mode=audit", "--policy="+tempFile(t, "policy.yaml", []byte("mode: enforce")))
		s.AwaitReadiness(t, "ok")
		s.Signal(syscall.SIGTERM)
		s.AwaitReadiness(t, "stopping")
		if response := s.Review(t, badEdit); !response.Allowed || !strings.Contains(response.Warnings[0], "would deny") {
			t.Errorf("got %+v", response)
		}
		if log := s.Wait(t, lab.Patience).Must(t).Output; strings.Count(log, "serving without facts") != 1 {
			t.Errorf("want it said once:\n%s", log)
		}
	})

	t.Run("is not ready with an expired certificate", func(t *testing.T) {
		lab.Serve(t, binary, fixture.Leaf{NotAfter: time.Now().Add(-time.Hour)}).AwaitReadiness(t, "the certificate expired")
	})

	t.Run("waits for facts, but not for ever", func(t *testing.T) {
		kubeconfig := tempFile(t, "kubeconfig", fmt.Appendf(nil,
			"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: 'http://%s'}}]}", lab.NewAddress(t)))
		lab.Serve(t, binary, fixture.Leaf{}, "--kubeconfig="+kubeconfig, "--sync-timeout=1h").AwaitReadiness(t, "waiting for the cluster's facts")
		lab.Serve(t, binary, fixture.Leaf{}, "--kubeconfig="+kubeconfig, "--sync-timeout=1s").AwaitReadiness(t, "ok")
	})

	t.Run("checks its callers", func(t *testing.T) {
		callers := fixture.NewCA("api-servers")
		s := lab.Serve(t, binary, fixture.Leaf{}, "--client-ca="+tempFile(t, "ca.crt", callers.CertPEM))
		s.AwaitReadiness(t, "ok")
		known, outdated := callers.Issue(fixture.Leaf{}).TLS(), lab.ClientFor(s.CA, callers.Issue(fixture.Leaf{}).TLS())
		config := outdated.Transport.(*http.Transport).TLSClientConfig
		config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS11

		for name, client := range map[string]*http.Client{
			"no certificate": lab.ClientFor(s.CA), "another CA": lab.ClientFor(s.CA, s.CA.Issue(fixture.Leaf{}).TLS()), "TLS 1.1": outdated,
		} {
			if _, _, err := (lab.Webhook{Address: s.Address, Client: client}).Post(fixture.JSON(badEdit)); err == nil {
				t.Errorf("a client with %s was served", name)
			}
		}
		if (lab.Webhook{Address: s.Address, Client: lab.ClientFor(s.CA, known)}).Review(t, badEdit).Allowed {
			t.Error("the bad edit was allowed")
		}
	})
}

func TestHostileInputStaysWithinTheMemoryLimit(t *testing.T) {
	mostlyComputes(t)
	cluster := healthyCluster(t)
	release, ca := installWithOwnCA(t, cluster, "--set=replicas=1")
	pod := release.Pods()[0]
	hook := lab.Webhook{Address: pod.WebhookAddress, Client: lab.ClientFor(ca)}

	config := func(text string) []byte {
		return fixture.JSON(fixture.Review(fixture.KubeadmConfig(text+" "), fixture.KubeadmConfig(text)))
	}
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	var names []string
	for i := range 3000 {
		names = append(names, fmt.Sprintf("host%d.example.com", i))
	}
	annotated := fixture.KubeadmConfig(badConfig)
	for i := range 220_000 {
		annotated.Annotations[fmt.Sprint("a", i)] = ""
	}
	withManagedFields := func(count int) []byte {
		entries := `"metadata":{"managedFields":[` + strings.Repeat("{},", count) + `{}],`
		return bytes.Replace(fixture.JSON(badEdit), []byte(`"metadata":{`), []byte(entries), 1)
	}
	healthy := fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})
	withSANs := func(count int) []byte {
		return fixture.JSON(fixture.Review(healthy, fixture.Serving(ca, fixture.Leaf{Names: slices.Repeat([]string{"a"}, count)})))
	}

	for _, test := range []struct {
		name     string
		body     []byte
		parallel int
		status   int
		want     string
	}{
		{"malformed JSON", []byte(`{"request": `), 1, 200, `"uid":""`},
		{"wrong shape", []byte(`{"request": []}`), 1, 200, `"uid":""`},
		{"YAML", []byte("request: [" + strings.Repeat("{a},", 1<<20) + "]"), 20, 400, "not an AdmissionReview"},
		{"a million groups", []byte(`{"request":{"uid":"1","userInfo":{"groups":[` + strings.Repeat(`"",`, 1<<20) + `""]}}}`), 20, 200, `"allowed":true`},
		{"oversized body", make([]byte, 8<<20), 1, 413, "over 7 MiB"},
		{"deep JSON", []byte(`{"x":` + strings.Repeat("[", 1<<20)), 1, 200, `"uid":""`},
		{"alias expansion", config(laughs), 20, 200, "aliases expand"},
		{"deep YAML", config("a: " + strings.Repeat("[", 100_000)), 20, 200, "config-unreadable"},
		{"deep valid YAML", config("a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)), 20, 200, "config-unreadable"},
		{"dense YAML", config(goodConfig + "a: [" + strings.Repeat("{a},", 30_000) + "]"), 20, 200, "config-ignored-field"},
		{"3,000 names", fixture.JSON(fixture.Review(fixture.Serving(ca, fixture.Leaf{Names: names}), fixture.Serving(ca, fixture.Leaf{Names: names[:101]}))), 20, 200, "2889 more like this"},
		{"3 MiB of text", fixture.JSON(fixture.Review(fixture.KubeadmConfig(goodConfig), fixture.KubeadmConfig(strings.Repeat("#", 3<<20)))), 100, 200, "over 128 KiB"},
		{"a million managedFields", withManagedFields(1_000_000), 20, 200, "250000 values"},
		{"as many managedFields as are decoded", withManagedFields(249_000), 4, 200, "etcd-cert-node-specific"},
		{"as many SANs as are parsed", withSANs(90_000), 4, 200, "serving-san-dropped"},
		{"more SANs", withSANs(700_000), 4, 200, "serving-cert-broken"},
		{"as many bad names as can be stored", fixture.JSON(fixture.Review(healthy, withBadNames(healthy, 9000))), 4, 200, "serving-san-invalid"},
		{"more bad names", fixture.JSON(fixture.Review(healthy, withBadNames(healthy, 80_000))), 4, 200, "cannot be stored"},
		{"a finding for each value", config(manyFaults()), 4, 200, "more like this"},
		{"3 MiB of keys", fixture.JSON(fixture.Review(fixture.KubeadmConfig(goodConfig), annotated)), 100, 200, "etcd-cert-node-specific"},
	} {
		started, answers := time.Now(), make(chan string, test.parallel)
		var requests sync.WaitGroup
		for range test.parallel {
			requests.Go(func() {
				status, answer, err := hook.Post(test.body)
				if status == test.status && strings.Contains(answer, test.want) {
					answers <- answer
				} else if test.parallel == 1 || status != http.StatusServiceUnavailable || !strings.Contains(answer, "too many requests") {
					t.Errorf("%s: %d %.300s %v", test.name, status, answer, err)
				}
			})
		}
		requests.Wait()
		t.Logf("MEASURED %s: %d of %d judged, all answered in %s, peak %.0f MiB", test.name, len(answers), test.parallel, time.Since(started).Round(time.Millisecond), pod.PeakMiB(t))
		if len(answers) == 0 {
			t.Errorf("%s: every request was turned away", test.name)
		}
	}

	var stalled []*tls.Conn
	for i := range 50 {
		conn, err := tls.Dial("tcp", hook.Address, &tls.Config{RootCAs: ca.Pool(), ServerName: lab.ServiceName})
		lab.Check(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /validate HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", []int{5000, 5 << 20}[i%2])
		stalled = append(stalled, conn)
	}
	if hook.Review(t, badEdit).Allowed {
		t.Error("the bad edit was allowed beside slow clients")
	}
	for _, conn := range stalled {
		lab.Check(t, conn.SetDeadline(time.Now().Add(lab.Patience)))
		if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, "408") && !strings.Contains(line, "503") {
			t.Errorf("a slow client got %q, %v", line, err)
		}
	}

	storeTheLargestObjects(t, cluster, release, withBadNames(healthy, 9000))
	t.Logf("MEASURED the largest stored objects: peak %.0f MiB", pod.PeakMiB(t))

	limit := release.Deployment(t).Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
	if peak := pod.PeakMiB(t); peak > float64(limit.Value()>>20) {
		t.Errorf("peak memory was %.0f MiB, over the chart's limit of %s", peak, limit)
	}
}

func withBadNames(secret *corev1.Secret, count int) *corev1.Secret {
	secret = secret.DeepCopy()
	for i := range count {
		name := strconv.FormatInt(int64(i), 36)
		secret.Annotations["listener.cattle.io/cn-"+name] = name + "/"
	}
	return secret
}

// manyFaults returns the longest configuration that is read, with as many different invalid SANs as fit.
func manyFaults() string {
	var text strings.Builder
	text.WriteString(goodConfig + "apiServer:\n  certSANs: [")
	for i := int64(0); text.Len() < 127<<10; i++ {
		text.WriteString(strconv.FormatInt(i, 36) + "_,")
	}
	return text.String() + "]\n"
}

// storeTheLargestObjects has the watches read them, and then has several scrapes judge them at once.
func storeTheLargestObjects(t *testing.T, cluster *lab.Cluster, release *lab.Release, secret *corev1.Secret) {
	t.Helper()
	configMap := fixture.KubeadmConfig(manyFaults())
	for i := range 30_000 {
		configMap.Data[strconv.FormatInt(int64(i), 36)] = ""
	}
	cluster.Kubectl(t, "label", "namespace", "kube-system", "certlatch.io/bypass=true").Must(t)
	for _, object := range []fixture.Object{configMap, secret} {
		lab.Eventually(t, lab.Patience, func() error { return cluster.Write("a-tool", object) })
	}
	for _, id := range []string{"config-invalid-value", "serving-san-invalid"} {
		lab.Eventually(t, lab.Patience, atLeast(t, release, 4000, "certlatch_stored_findings", id))
	}
	started := time.Now()
	var scrapes sync.WaitGroup
	for range 4 {
		scrapes.Go(func() { release.FindMetric(t, "certlatch_facts_synced") })
	}
	scrapes.Wait()
	t.Logf("MEASURED four scrapes at once took %s", time.Since(started).Round(time.Millisecond))
}
