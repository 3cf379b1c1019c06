package e2e

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/certlatch/certlatch/internal/admission"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

// faulty makes the handler panic, inside its own recovery or outside it.
type faulty struct {
	*cluster.Watcher
	*telemetry.Recorder
	fault atomic.Value
}

func (f *faulty) Guards(ref rules.Ref) bool {
	if strings.Contains(f.fault.Load().(string), "panic") {
		panic("in a rule")
	}
	return f.Watcher.Guards(ref)
}

func (f *faulty) Panicked(any) {
	if f.fault.Load() == "a panic in the recovery" {
		panic("in the recorder")
	}
}

// No input makes the binary panic, so the handler runs in the test, in front of the real API server.
func TestABadRequestOrAPanicLetsTheWriteThrough(t *testing.T) {
	mostlyComputes(t)
	c, recorder := healthyCluster(t), telemetry.NewRecorder(rules.Guarded())
	f := &faulty{Watcher: cluster.NewWatcher(nil, rules.Guarded(), recorder), Recorder: recorder}
	f.fault.Store("")
	handler, ca := admission.NewHandler(rules.DefaultPolicy(), f, f).Validate(), fixture.NewCA("ca")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.fault.Load() == "a bad request" {
			r.Body = io.NopCloser(io.LimitReader(r.Body, 100))
		}
		handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{Certificates: []tls.Certificate{ca.Issue(fixture.Leaf{Names: []string{"127.0.0.1"}}).TLS()}}
	server.StartTLS()
	defer server.Close()
	register := func(failurePolicy string) {
		c.KubectlWith(t, fmt.Appendf(nil, `---
{kind: ValidatingWebhookConfiguration, apiVersion: admissionregistration.k8s.io/v1, metadata: {name: in-test}, webhooks: [{
  name: test.certlatch.io, failurePolicy: %s, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}]}]}`, failurePolicy, server.URL, base64.StdEncoding.EncodeToString(ca.CertPEM)), "apply", "--filename=-").Must(t)
	}
	write := func() lab.Result { return patchConfig(t, c, badConfig, "--dry-run=server") }

	register("Ignore")
	eventually(t, 1, write).Expect(t, 1, "etcd-cert-node-specific")
	for fault, says := range map[string]string{"a bad request": "patched", "a panic": "allowed this write unchecked", "a panic in the recovery": "patched"} {
		f.fault.Store(fault)
		write().Expect(t, 0, says)
	}

	// That shows that it was the failurePolicy which let the bad request through.
	f.fault.Store("a bad request")
	register("Fail")
	eventually(t, 1, write).Expect(t, 1, "failed calling webhook")
}
