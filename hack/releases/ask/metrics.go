package ask

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

var gateMetric = regexp.MustCompile(`kubernetes_feature_enabled\{name="(\w+)"`)

const kubeconfigFormat = `{"apiVersion": "v1", "kind": "Config", "current-context": "stub",
"contexts": [{"name": "stub", "context": {"cluster": "stub"}}], "clusters": [{"name": "stub", "cluster": {"server": %q}}]}`

// GatesInMetrics returns the gates that a controller manager or scheduler reports, which from 1.26 are all that it has.
// It runs on loopback, against a stub that never makes it the leader.
func (p Program) GatesInMetrics() ([]string, error) {
	stub := httptest.NewServer(http.NotFoundHandler())
	defer stub.Close()
	kubeconfig := filepath.Join(p.Scratch, "stub.conf")
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, kubeconfigFormat, stub.URL), 0o600); err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := p.command(ctx, append(p.onLoopback(),
		"--kubeconfig="+kubeconfig, "--secure-port="+port, "--authorization-always-allow-paths=/metrics"))
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}()

	for {
		metrics, err := get(ctx, "https://127.0.0.1:"+port+"/metrics")
		if err == nil {
			return sorted(captures(gateMetric, metrics)), nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s served no metrics: %w", p.Path, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	// The program has just signed its own certificate.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	client := http.Client{Transport: transport}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
