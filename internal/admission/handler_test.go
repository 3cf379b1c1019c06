package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/prometheus/client_golang/prometheus/testutil"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

var good, bad = fixture.KubeadmConfig(fixture.Kubespray("master01")), fixture.KubeadmConfig(fixture.Kubespray("master03"))

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

func newHandler(mode rules.Mode) *Handler {
	policy := rules.DefaultPolicy()
	policy.Mode = mode
	recorder := telemetry.NewRecorder(rules.Guarded())
	return NewHandler(policy, cluster.NewWatcher(nil, rules.Guarded(), recorder), recorder)
}

// knowing gives a Watcher without a cluster some facts.
type knowing struct {
	Watcher
	known func() facts.Facts
}

func (k knowing) Cluster(ref rules.Ref) rules.Cluster {
	known := k.Watcher.Cluster(ref)
	known.Facts = k.known()
	return known
}

func post(h *Handler, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "/validate", bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	h.Validate().ServeHTTP(recorder, request)
	return recorder
}

func review(t *testing.T, h *Handler, sent *admissionv1.AdmissionReview) *admissionv1.AdmissionResponse {
	t.Helper()
	var answer admissionv1.AdmissionReview
	body := post(h, fixture.JSON(sent)).Body.Bytes()
	if err := json.Unmarshal(body, &answer); err != nil || answer.TypeMeta != sent.TypeMeta || answer.Response.UID != sent.Request.UID {
		t.Fatalf("%v: %s", err, body)
	}
	return answer.Response
}

func TestDenials(t *testing.T) {
	h := newHandler(rules.Enforce)
	status := review(t, h, fixture.Review(good, bad)).Result
	if status.Code != http.StatusUnprocessableEntity || len(status.Details.Causes) != 1 || !strings.Contains(status.Message, "keyFile") {
		t.Fatalf("got %+v", status)
	}
	for _, cause := range status.Details.Causes {
		if !strings.Contains(status.Message, cause.Field+": "+cause.Message) || !strings.Contains(cause.Message, "certlatch.io/allow=") {
			t.Errorf("the cause %v is not self-contained, or not in %s", cause, status.Message)
		}
	}

	outOfCollection := fixture.Review(good, nil)
	outOfCollection.Request.Name = ""
	if response := review(t, h, outOfCollection); response.Allowed || response.Result.Code != http.StatusForbidden {
		t.Errorf("got %+v", response)
	}
}

// storing is a Watcher whose watch and API server each have, or lack, the object.
type storing struct {
	Watcher
	isWatched, exists bool
}

func (s storing) ConfirmExists(context.Context, rules.Ref) bool { return s.exists }

func (s storing) Stored(rules.Ref) (*rules.Object, bool) {
	if s.isWatched {
		return rules.FromConfigMap(good), true
	}
	return nil, true
}

func TestACreationThatCannotBeStoredPassesInSilence(t *testing.T) {
	for _, watcher := range []storing{{isWatched: true, exists: true}, {exists: true}, {isWatched: true}, {}} {
		h := newHandler(rules.Enforce)
		watcher.Watcher = h.watcher
		h.watcher = watcher
		if response := review(t, h, fixture.Review(nil, bad)); response.Allowed != watcher.exists || len(response.Warnings) > 0 {
			t.Errorf("%+v: got %+v", watcher, response)
		}
	}
}

func TestRealKubeadmRequestsAreRecognised(t *testing.T) {
	for _, version := range []string{"1.30", "1.34"} {
		var requests []*admissionv1.AdmissionRequest
		if err := json.Unmarshal(fixture.Must(os.ReadFile("testdata/admission-requests-"+version+".json")), &requests); err != nil || len(requests) != 2 {
			t.Fatal(err)
		}
		for _, request := range requests {
			request.Object.Raw = bytes.ReplaceAll(request.Object.Raw, []byte("node-master01"), []byte("node-master03"))
			response := review(t, newHandler(rules.Enforce), &admissionv1.AdmissionReview{TypeMeta: fixture.Review(good, nil).TypeMeta, Request: request})
			if !response.Allowed || !strings.Contains(strings.Join(response.Warnings, " "), "kubeadm wrote it") {
				t.Errorf("%s %s: %+v", version, request.Operation, response)
			}
		}
	}
}

func TestWhatCannotBeJudgedIsAllowed(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*admissionv1.AdmissionRequest)
		warns  bool
	}{
		"another name":      {func(r *admissionv1.AdmissionRequest) { r.Name = "coredns" }, false},
		"another namespace": {func(r *admissionv1.AdmissionRequest) { r.Namespace = "default" }, false},
		"another kind":      {func(r *admissionv1.AdmissionRequest) { r.Kind.Kind = "Secret" }, false},
		"a wrong shape":     {func(*admissionv1.AdmissionRequest) {}, true},
		"no object":         {func(r *admissionv1.AdmissionRequest) { r.Object.Raw = nil }, true},
		"another operation": {func(r *admissionv1.AdmissionRequest) { r.Operation = admissionv1.Connect }, true},
	} {
		sent := fixture.Review(good, bad)
		sent.Request.Object = runtime.RawExtension{Raw: []byte(`{"data": [1]}`)}
		test.change(sent.Request)
		if response := review(t, newHandler(rules.Enforce), sent); !response.Allowed || (len(response.Warnings) > 0) != test.warns {
			t.Errorf("%s: %+v", name, response)
		}
	}
}

func TestAPanicAllowsWarnsAndIsCounted(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewJSONHandler(&log, nil)))

	h := newHandler(rules.Enforce)
	h.watcher = knowing{h.watcher, func() facts.Facts { panic("a value from the object") }}
	// More than there are workers, each of which must be released.
	for range workers + 1 {
		if response := review(t, h, fixture.Review(good, bad)); !response.Allowed || len(response.Warnings) != 1 {
			t.Fatalf("got %+v", response)
		}
	}
	registry := h.recorder.(*telemetry.Recorder).Registry(func() telemetry.State { return telemetry.State{} })
	const counted = `# HELP certlatch_errors_total Requests that could not be judged, and Events that could not be sent.
# TYPE certlatch_errors_total counter
certlatch_errors_total{kind="bad_object"} 0
certlatch_errors_total{kind="bad_request"} 0
certlatch_errors_total{kind="event_refused"} 0
certlatch_errors_total{kind="overload"} 0
certlatch_errors_total{kind="panic"} 3
`
	if err := testutil.GatherAndCompare(registry, strings.NewReader(counted), "certlatch_errors_total"); err != nil {
		t.Error(err)
	}
	if !strings.Contains(log.String(), "handler_test.go") || strings.Contains(log.String(), "from the object") {
		t.Errorf("want the stack and not the value: %s", &log)
	}
}

// slow is a Watcher whose API server does not answer until it is released.
type slow struct {
	Watcher
	asked, released chan struct{}
}

func (s slow) ConfirmExists(context.Context, rules.Ref) bool {
	s.asked <- struct{}{}
	<-s.released
	return false
}

func TestReviewsThatWaitForTheAPIServerHoldNoWorker(t *testing.T) {
	h := newHandler(rules.Enforce)
	api := slow{h.watcher, make(chan struct{}, 4), make(chan struct{})}
	h.watcher = api
	var creations sync.WaitGroup
	defer creations.Wait()
	defer close(api.released)
	for range cap(api.asked) {
		answered := make(chan struct{})
		creations.Go(func() {
			post(h, fixture.JSON(fixture.Review(nil, bad)))
			close(answered)
		})
		select {
		case <-api.asked:
		case <-answered:
			t.Fatal("a creation was turned away")
		}
	}
	if review(t, h, fixture.Review(good, bad)).Allowed {
		t.Error("the fifth write passed")
	}
}

func TestWithoutAWatchOnlyStoredCertificatesAreRemembered(t *testing.T) {
	h, ca := newHandler(rules.Enforce), fixture.NewCA("ca")
	issue := func() fixture.Object { return fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()}) }
	first, second, lostTheRace := issue(), issue(), issue()

	var parallel sync.WaitGroup
	for range 20 {
		parallel.Go(func() { post(h, fixture.JSON(fixture.Review(first, lostTheRace))) })
	}
	parallel.Wait()
	if !review(t, h, fixture.Review(second, lostTheRace)).Allowed || review(t, h, fixture.Review(second, first)).Allowed {
		t.Error("want the proposed certificate allowed, and the stored one denied as a replay")
	}
}

func TestManyFindingsFitTheWarnings(t *testing.T) {
	config := fixture.Kubespray(strings.Repeat("x", 300)) + "apiServer:\n  extraArgs:\n"
	for i := range 50 {
		config += fmt.Sprintf("    %s%d: 1\n", strings.Repeat("a", 300), i) + fmt.Sprintf("    b%d: 1\n", i)
	}
	warnings := review(t, newHandler(rules.Audit), fixture.Review(good, fixture.KubeadmConfig(config))).Warnings
	requireDeliverable(t, warnings)
	if last := warnings[len(warnings)-1]; !strings.Contains(last, "more findings") {
		t.Errorf("the last warning is %q", last)
	}
}

func requireDeliverable(t *testing.T, warnings []string) {
	t.Helper()
	for _, warning := range warnings {
		if len(warning) >= 256 || strings.ToValidUTF8(warning, "") != warning || strings.ContainsFunc(warning, unicode.IsControl) {
			t.Errorf("the API server would drop or cut %q", warning)
		}
	}
	if total := len(strings.Join(warnings, "")); total > 4096 {
		t.Errorf("%d bytes of warnings", total)
	}
}

func FuzzReview(f *testing.F) {
	secret := fixture.WrittenBy("k3s-supervisor@a", fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: []string{"a", "*.b"}}))
	for _, seed := range []*admissionv1.AdmissionReview{fixture.Review(good, bad), fixture.Review(good, nil), fixture.Review(nil, secret)} {
		f.Add(fixture.JSON(seed))
	}
	f.Add([]byte(`{"apiVersion":"admission.k8s.io/v1","request":{"uid":"1","object":null}}`))
	h := newHandler(rules.Audit)
	f.Fuzz(func(t *testing.T, body []byte) {
		recorder := post(h, body)
		var answer admissionv1.AdmissionReview
		err := json.Unmarshal(recorder.Body.Bytes(), &answer)
		// The API server takes neither for a verdict.
		if recorder.Code == http.StatusBadRequest || err == nil && answer.Response.UID == "" {
			return
		}
		if err != nil || !answer.Response.Allowed || strings.Contains(recorder.Body.String(), "internal error") {
			t.Fatalf("audit mode must allow, without a panic: %d %s", recorder.Code, recorder.Body)
		}
		requireDeliverable(t, answer.Response.Warnings)
	})
}
