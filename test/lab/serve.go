package lab

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/certlatch/certlatch/test/fixture"
)

// ServiceName is the name by which the API server calls the webhook.
const ServiceName = Name + "." + Name + ".svc"

// Webhook is called directly, as the API server would.
type Webhook struct {
	Address string
	Client  *http.Client
}

// ClientFor trusts the CA, and shows its own certificate if it has one.
func ClientFor(ca *fixture.Pair, own ...tls.Certificate) *http.Client {
	config := &tls.Config{RootCAs: ca.Pool(), ServerName: ServiceName, Certificates: own}
	return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true, ExpectContinueTimeout: 20 * time.Second}}
}

// Post sends any body.
func (w Webhook) Post(body []byte) (status int, answer string, err error) {
	request := fixture.Must(http.NewRequest(http.MethodPost, "https://"+w.Address+"/validate", bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	// Without this, a refusal that comes while the body is still being sent can look like a broken pipe.
	request.Header.Set("Expect", "100-continue")
	response, err := w.Client.Do(request)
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

// Review sends a review, and returns the response.
func (w Webhook) Review(t T, review *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
	t.Helper()
	_, answer, err := w.Post(fixture.JSON(review))
	Check(t, err)
	var parsed admissionv1.AdmissionReview
	if err := json.Unmarshal([]byte(answer), &parsed); err != nil {
		t.Fatalf("%v: %s", err, answer)
	}
	return parsed.Response
}

// Standalone is certlatch serve with no cluster.
type Standalone struct {
	Webhook
	*Process
	CA     *fixture.Pair
	Health string
}

// ServeArgs writes a pair into dir, and returns the arguments for a server that finds it at certDir.
func ServeArgs(t T, dir, certDir string, leaf fixture.Leaf) (*Standalone, []string) {
	t.Helper()
	s := &Standalone{CA: fixture.NewCA("certlatch-ca"), Health: NewAddress(t)}
	s.Webhook = Webhook{NewAddress(t), ClientFor(s.CA)}
	leaf.Names = []string{ServiceName}
	pair := s.CA.Issue(leaf)
	WriteFile(t, filepath.Join(dir, "tls.crt"), pair.CertPEM)
	WriteFile(t, filepath.Join(dir, "tls.key"), pair.KeyPEM)
	host, port := Split(s.Address)
	return s, []string{"serve", "--cert-dir=" + certDir, "--host=" + host, "--port=" + port, "--metrics-bind-address=0", "--health-probe-bind-address=" + s.Health}
}

// Serve starts a binary's server, which has a cluster only if more names one.
func Serve(t T, binary string, leaf fixture.Leaf, more ...string) *Standalone {
	t.Helper()
	dir := t.TempDir()
	s, args := ServeArgs(t, dir, dir, leaf)
	s.Process = Command{Path: binary, Args: append(args, more...), Dir: dir, Env: []string{"KUBECONFIG=", "HOME=" + dir, "KUBERNETES_SERVICE_HOST="}}.Start(t)
	s.WaitUntil(t, func() error { return Listens(s.Address) })
	return s
}

// AwaitReadiness waits until /readyz says this.
func (s *Standalone) AwaitReadiness(t T, want string) {
	t.Helper()
	s.WaitUntil(t, func() error {
		if _, body := Get(s.Health + "/readyz"); !strings.Contains(body, want) {
			return fmt.Errorf("readyz says %q, want %q", body, want)
		}
		return nil
	})
}
