// Package admission turns an AdmissionReview into a write for the engine, and the verdict into a response.
package admission

import (
	"bytes"
	"log/slog"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/certlatch/certlatch/internal/cluster"
	"github.com/certlatch/certlatch/internal/signals"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Handler serves POST /validate. It stands in for controller-runtime's admission.Webhook, which
// answers a panic or a bad request with a denial that failurePolicy: Ignore does not rescue.
type Handler struct {
	policy  rules.Policy
	cluster *cluster.Watcher
	signals *signals.Recorder
	gate    *gate
	judge   func(rules.Policy, rules.Write, rules.Cluster, time.Time) rules.Verdict
}

// NewHandler returns a Handler that judges by the policy.
func NewHandler(policy rules.Policy, watcher *cluster.Watcher, recorder *signals.Recorder) *Handler {
	return &Handler{policy: policy, cluster: watcher, signals: recorder, gate: newGate(), judge: rules.Judge}
}

// refusal is an HTTP error, for a request that is not an AdmissionReview that can be answered.
// The API server then follows its failurePolicy.
type refusal struct {
	status int
	kind   signals.ErrorKind
	cause  string
}

func badRequest(cause string) *refusal {
	return &refusal{http.StatusBadRequest, signals.BadRequest, cause}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var response *admissionv1.AdmissionResponse
	refused := h.gate.admit(w, r, func(body *bytes.Buffer) *refusal {
		request, err := decodeReview(body.Bytes())
		if err != nil {
			return badRequest(err.Error())
		}
		response = h.review(request)
		response.UID = request.UID
		return nil
	})
	if refused != nil {
		h.signals.Error(refused.kind, refused.cause)
		w.Header().Set("Connection", "close")
		http.Error(w, "certlatch: "+refused.cause, refused.status)
		return
	}
	if err := writeReview(w, response); err != nil {
		slog.Debug("the API server hung up", "error", err)
	}
}

// review never fails closed: what it cannot judge, it allows with a warning.
func (h *Handler) review(request *request) (response *admissionv1.AdmissionResponse) {
	defer func() {
		if value := recover(); value != nil {
			h.signals.Panicked(value)
			response = unchecked("it hit an internal error; see its log")
		}
	}()

	ref, ok := request.target()
	if !ok || !h.cluster.Guards(ref) {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	write, uid, err := request.write(ref)
	if err != nil {
		h.signals.Error(signals.BadObject, err.Error())
		return unchecked(err.Error())
	}

	h.cluster.SawStored(ref, write.Stored)
	known, now := h.cluster.Cluster(ref), time.Now()
	verdict := h.judge(h.policy, write, known, now)
	if verdict.Denies() && !request.DryRun {
		known.History.RecordRefusal(write.Writer.Manager, now)
	}

	decision := signals.Decision{
		Ref: ref, UID: uid, Operation: string(request.Operation), DryRun: request.DryRun,
		Writer: write.Writer, Verdict: verdict,
	}
	h.signals.Decided(decision)
	return respond(decision)
}
