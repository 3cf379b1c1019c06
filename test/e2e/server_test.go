package e2e

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// webhook is called directly, as the API server would.
type webhook struct {
	address string
	client  *http.Client
}

func clientFor(ca *fixture.Pair, own ...tls.Certificate) *http.Client {
	config := &tls.Config{RootCAs: ca.Pool(), ServerName: serviceName, Certificates: own}
	return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true, ExpectContinueTimeout: 20 * time.Second}}
}

func (w webhook) post(body []byte) (status int, answer string, err error) {
	request := fixture.Must(http.NewRequest(http.MethodPost, "https://"+w.address+"/validate", bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	// Without this, a refusal that comes while the body is still being sent can look like a broken pipe.
	request.Header.Set("Expect", "100-continue")
	response, err := w.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	if response.ProtoMajor != 1 {
		return 0, "", fmt.Errorf("the server spoke %s", response.Proto)
	}
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func (w webhook) review(t *testing.T, review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
	t.Helper()
	_, answer, err := w.post(fixture.JSON(review))
	lab.Check(t, err)
	var parsed admissionv1.AdmissionReview
	if err := json.Unmarshal([]byte(answer), &parsed); err != nil {
		t.Fatalf("%v: %s", err, answer)
	}
	return parsed.Response
}

var badEdit = fixture.Review(fixture.KubeadmConfig(goodConfig), fixture.KubeadmConfig(badConfig))

// standalone is certlatch serve with no cluster.
type standalone struct {
	webhook
	*lab.Process
	ca     *fixture.Pair
	health string
}

// serveArgs writes a pair into dir, and returns the arguments for a server that finds it at certDir.
func serveArgs(t *testing.T, dir, certDir string, leaf fixture.Leaf) (*standalone, []string) {
	t.Helper()
	s := &standalone{ca: fixture.NewCA("certlatch-ca"), health: lab.NewAddress(t)}
	s.webhook = webhook{lab.NewAddress(t), clientFor(s.ca)}
	leaf.Names = []string{serviceName}
	pair := s.ca.Issue(leaf)
	lab.WriteFile(t, filepath.Join(dir, "tls.crt"), pair.CertPEM)
	lab.WriteFile(t, filepath.Join(dir, "tls.key"), pair.KeyPEM)
	host, port := lab.Split(s.address)
	return s, []string{"serve", "--cert-dir=" + certDir, "--host=" + host, "--port=" + port, "--metrics-bind-address=0", "--health-probe-bind-address=" + s.health}
}

func serve(t *testing.T, binary string, leaf fixture.Leaf, more ...string) *standalone {
	t.Helper()
	dir := t.TempDir()
	s, args := serveArgs(t, dir, dir, leaf)
	s.Process = lab.Command{Path: binary, Args: append(args, more...), Dir: dir, Env: []string{"KUBECONFIG=", "HOME=" + dir, "KUBERNETES_SERVICE_HOST="}}.Start(t)
	s.WaitUntil(t, func() error { return lab.Listens(s.address) })
	return s
}

func (s *standalone) awaitReadiness(t *testing.T, want string) {
	t.Helper()
	s.WaitUntil(t, func() error {
		if _, body := lab.Get(s.health + "/readyz"); !strings.Contains(body, want) {
			return fmt.Errorf("readyz says %q, want %q", body, want)
		}
		return nil
	})
}

func TestServer(t *testing.T) {
	mostlyComputes(t)
	binary := lab.Certlatch(t)

	t.Run("without a cluster, until the end of its shutdown delay", func(t *testing.T) {
		s := serve(t, binary, fixture.Leaf{}, "--shutdown-delay=5s", "--mode=audit", "--policy="+tempFile(t, "policy.yaml", []byte("mode: enforce")))
		s.awaitReadiness(t, "ok")
		s.Signal(syscall.SIGTERM)
		s.awaitReadiness(t, "stopping")
		if response := s.review(t, badEdit); !response.Allowed || !strings.Contains(response.Warnings[0], "would deny") {
			t.Errorf("got %+v", response)
		}
		if log := s.Wait(t, lab.Patience).Must(t).Output; strings.Count(log, "serving without facts") != 1 {
			t.Errorf("want it said once:\n%s", log)
		}
	})

	t.Run("is not ready with an expired certificate", func(t *testing.T) {
		serve(t, binary, fixture.Leaf{NotAfter: time.Now().Add(-time.Hour)}).awaitReadiness(t, "the certificate expired")
	})

	t.Run("waits for facts, but not for ever", func(t *testing.T) {
		kubeconfig := tempFile(t, "kubeconfig", fmt.Appendf(nil,
			"{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: 'http://%s'}}]}", lab.NewAddress(t)))
		serve(t, binary, fixture.Leaf{}, "--kubeconfig="+kubeconfig, "--sync-timeout=1h").awaitReadiness(t, "waiting for the cluster's facts")
		serve(t, binary, fixture.Leaf{}, "--kubeconfig="+kubeconfig, "--sync-timeout=1s").awaitReadiness(t, "ok")
	})

	t.Run("checks its callers", func(t *testing.T) {
		callers := fixture.NewCA("api-servers")
		s := serve(t, binary, fixture.Leaf{}, "--client-ca="+tempFile(t, "ca.crt", callers.CertPEM))
		s.awaitReadiness(t, "ok")
		known, outdated := callers.Issue(fixture.Leaf{}).TLS(), clientFor(s.ca, callers.Issue(fixture.Leaf{}).TLS())
		config := outdated.Transport.(*http.Transport).TLSClientConfig
		config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS11

		for name, client := range map[string]*http.Client{
			"no certificate": clientFor(s.ca), "another CA": clientFor(s.ca, s.ca.Issue(fixture.Leaf{}).TLS()), "TLS 1.1": outdated,
		} {
			if _, _, err := (webhook{s.address, client}).post(fixture.JSON(badEdit)); err == nil {
				t.Errorf("a client with %s was served", name)
			}
		}
		if (webhook{s.address, clientFor(s.ca, known)}).review(t, badEdit).Allowed {
			t.Error("the bad edit was allowed")
		}
	})
}

func TestHostileInputStaysWithinTheMemoryLimit(t *testing.T) {
	mostlyComputes(t)
	release, ca := installWithOwnCA(t, healthyCluster(t), "--set=replicas=1")
	pod := release.Pods()[0]
	hook := webhook{pod.WebhookAddress, clientFor(ca)}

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

	for _, test := range []struct {
		name     string
		body     []byte
		parallel int
		status   int
		want     string
	}{
		{"malformed JSON", []byte(`{"request": `), 1, 400, "not an AdmissionReview"},
		{"wrong shape", []byte(`{"request": []}`), 1, 400, "not an AdmissionReview"},
		{"oversized body", make([]byte, 8<<20), 1, 413, "over 7 MiB"},
		{"deep JSON", []byte(`{"x":` + strings.Repeat("[", 1<<20)), 1, 400, "not an AdmissionReview"},
		{"alias expansion", config(laughs), 20, 200, "aliases expand"},
		{"deep YAML", config("a: " + strings.Repeat("[", 100_000)), 20, 200, "config-unreadable"},
		{"deep valid YAML", config("a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)), 20, 200, "config-unreadable"},
		{"dense YAML", config(goodConfig + "a: [" + strings.Repeat("{a},", 30_000) + "]"), 20, 200, "config-ignored-field"},
		{"3,000 names", fixture.JSON(fixture.Review(fixture.Serving(ca, fixture.Leaf{Names: names}), fixture.Serving(ca, fixture.Leaf{Names: names[:1]}))), 20, 200, "2989 more like this"},
		{"3 MiB of text", fixture.JSON(fixture.Review(fixture.KubeadmConfig(goodConfig), fixture.KubeadmConfig(strings.Repeat("#", 3<<20)))), 100, 200, "over 128 KiB"},
		{"3 MiB of keys", fixture.JSON(fixture.Review(fixture.KubeadmConfig(goodConfig), annotated)), 100, 200, "etcd-cert-node-specific"},
	} {
		started, answers := time.Now(), make(chan string, test.parallel)
		var requests sync.WaitGroup
		for range test.parallel {
			requests.Go(func() {
				status, answer, err := hook.post(test.body)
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
		conn, err := tls.Dial("tcp", hook.address, &tls.Config{RootCAs: ca.Pool(), ServerName: serviceName})
		lab.Check(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /validate HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", []int{5000, 5 << 20}[i%2])
		stalled = append(stalled, conn)
	}
	if hook.review(t, badEdit).Allowed {
		t.Error("the bad edit was allowed beside slow clients")
	}
	for _, conn := range stalled {
		lab.Check(t, conn.SetDeadline(time.Now().Add(lab.Patience)))
		if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, "408") && !strings.Contains(line, "503") {
			t.Errorf("a slow client got %q, %v", line, err)
		}
	}

	limit := release.Deployment(t).Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
	if peak := pod.PeakMiB(t); peak > float64(limit.Value()>>20) {
		t.Errorf("peak memory was %.0f MiB, over the chart's limit of %s", peak, limit)
	}
}
