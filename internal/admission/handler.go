// Package admission turns an AdmissionReview into a write for the engine, and the results into a response.
package admission

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Watcher is what the handler knows of the cluster.
type Watcher interface {
	Guards(rules.Ref) bool
	// SawStored takes a request's oldObject.
	SawStored(*rules.Object)
	Cluster(rules.Ref) rules.Cluster
	ConfirmExists(context.Context, rules.Ref) bool
}

// Recorder is told what the handler does.
type Recorder interface {
	Judged(write rules.Write, results rules.Results, dryRun bool)
	// LatchDecided is told whether the stored pair is safe to keep. It was kept if the mode is enforced too.
	LatchDecided(write rules.Write, message string, isSafe, isEnforced, dryRun bool)
	BadRequest(cause string)
	BadObject(cause string)
	Overloaded(cause string)
	Panicked(value any)
}

// Handler answers the API server. It stands in for controller-runtime's admission.Webhook, which
// answers a panic or a bad request with a denial that failurePolicy: Ignore does not rescue.
type Handler struct {
	policy   rules.Policy
	watcher  Watcher
	recorder Recorder
	limiter  *limiter
}

// NewHandler returns a Handler that judges by the policy.
func NewHandler(policy rules.Policy, watcher Watcher, recorder Recorder) *Handler {
	return &Handler{policy: policy, watcher: watcher, recorder: recorder, limiter: newLimiter()}
}

// Validate serves POST /validate.
func (h *Handler) Validate(w http.ResponseWriter, r *http.Request) { h.serve(w, r, h.validate) }

// reviewer answers one write to a guarded object.
type reviewer func(context.Context, *request, rules.Write) *admissionv1.AdmissionResponse

func (h *Handler) serve(w http.ResponseWriter, r *http.Request, review reviewer) {
	var response *admissionv1.AdmissionResponse
	failure := h.limiter.admit(w, r, func(body []byte) *httpError {
		request, err := decodeReview(body)
		if err != nil {
			return badRequest(err.Error())
		}
		response = h.answer(r.Context(), request, review)
		response.UID = request.UID
		return nil
	})
	if failure != nil {
		h.turnAway(w, failure)
		return
	}
	if err := writeReview(w, response); err != nil {
		slog.Debug("the API server hung up", "error", err)
	}
}

func (h *Handler) turnAway(w http.ResponseWriter, failure *httpError) {
	if failure == busy {
		h.recorder.Overloaded(failure.cause)
	} else {
		h.recorder.BadRequest(failure.cause)
	}
	w.Header().Set("Connection", "close")
	http.Error(w, "certlatch: "+failure.cause, failure.status)
}

// answer never fails closed: what it cannot judge, it allows with a warning.
func (h *Handler) answer(ctx context.Context, request *request, review reviewer) (response *admissionv1.AdmissionResponse) {
	defer func() {
		if value := recover(); value != nil {
			h.recorder.Panicked(value)
			response = unchecked("it hit an internal error; see its log")
		}
	}()

	ref, ok := request.target()
	if !ok || !h.watcher.Guards(ref) {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	write, err := request.write(ref)
	if err != nil {
		h.recorder.BadObject(err.Error())
		return unchecked(err.Error())
	}
	if write.Stored != nil {
		h.watcher.SawStored(write.Stored)
	}
	return review(ctx, request, write)
}

func (h *Handler) validate(ctx context.Context, request *request, write rules.Write) *admissionv1.AdmissionResponse {
	cluster, now := h.watcher.Cluster(write.Ref()), time.Now()
	results := h.evaluate(ctx, write, cluster, now)
	if results.Denies() && !request.DryRun {
		cluster.History.RecordRefusal(write.Writer.Manager, now)
	}
	h.recorder.Judged(write, results, request.DryRun)
	return respond(write, results)
}

// evaluate lets a faulty CREATE pass only if the object is there to refuse it. A watch can be dead for some
// seconds before that shows, so this one rare case asks the API server.
func (h *Handler) evaluate(ctx context.Context, write rules.Write, cluster rules.Cluster, now time.Time) rules.Results {
	exists := cluster.Exists
	cluster.Exists = false
	results := rules.Evaluate(h.policy, write, cluster, now)
	if write.Stored != nil {
		return results
	}
	if results.Denies() {
		exists = h.watcher.ConfirmExists(ctx, write.Ref())
	}
	if exists {
		return nil
	}
	return results
}
