// Package admission turns an AdmissionReview into a write for the engine, and the results into a response.
package admission

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Watcher is what the handler knows of the cluster.
type Watcher interface {
	Guards(rules.Ref) bool
	Stored(rules.Ref) (object *rules.Object, isLive bool)
	// SawStored takes a request's oldObject.
	SawStored(*rules.Object)
	Cluster(rules.Ref) rules.Cluster
	ConfirmExists(context.Context, rules.Ref) bool
}

// Recorder is told what the handler does.
type Recorder interface {
	Judged(write rules.Write, results rules.Results, dryRun bool)
	// LatchDecided is told whether the stored key pair is safe to keep. It was kept if isEnforced is true too.
	LatchDecided(write rules.Write, message string, isSafe, isEnforced, dryRun bool)
	BadRequest(cause string)
	BadObject(cause string)
	Overloaded(cause string)
	Panicked(value any)
}

// Handler answers the API server, through controller-runtime's handler.
type Handler struct {
	policy   rules.Policy
	watcher  Watcher
	recorder Recorder
	limiter  *limiter
}

// NewHandler returns a Handler that judges by the policy.
func NewHandler(policy rules.Policy, watcher Watcher, recorder Recorder) *Handler {
	return &Handler{policy: policy, watcher: watcher, recorder: recorder, limiter: newLimiter(recorder)}
}

// Validate serves POST /validate.
func (h *Handler) Validate() http.Handler { return h.serving(h.validate) }

// reviewer answers one write to a guarded object.
type reviewer func(context.Context, *webhook.AdmissionRequest, rules.Write) admissionv1.AdmissionResponse

func (h *Handler) serving(review reviewer) http.Handler {
	return h.limiter.limit(&webhook.Admission{
		Handler: admission.HandlerFunc(func(ctx context.Context, request webhook.AdmissionRequest) webhook.AdmissionResponse {
			turnIn(ctx).isReview = request.UID != ""
			return webhook.AdmissionResponse{AdmissionResponse: h.answer(ctx, &request, review)}
		}),
		// Its own recovery would be a denial, which failurePolicy does not rescue. Its logs may quote a request.
		RecoverPanic:   new(false),
		LogConstructor: func(logr.Logger, *admission.Request) logr.Logger { return logr.Discard() },
	})
}

// answer never fails closed: what it cannot judge, it allows with a warning.
func (h *Handler) answer(
	ctx context.Context, request *webhook.AdmissionRequest, review reviewer,
) (response admissionv1.AdmissionResponse) {
	defer func() {
		if value := recover(); value != nil {
			h.recorder.Panicked(value)
			response = unchecked("it hit an internal error; see its log")
		}
	}()

	ref, ok := refOf(request)
	if !ok || !h.watcher.Guards(ref) {
		return admissionv1.AdmissionResponse{Allowed: true}
	}
	watched, isLive := h.watcher.Stored(ref)
	// After a restore of etcd, a version number can come again.
	if !isLive {
		watched = nil
	}
	write, err := writeOf(request, ref, watched)
	if err != nil {
		h.recorder.BadObject(err.Error())
		return unchecked(err.Error())
	}
	if write.Stored != nil {
		h.watcher.SawStored(write.Stored)
	}
	return review(ctx, request, write)
}

func (h *Handler) validate(ctx context.Context, request *webhook.AdmissionRequest, write rules.Write) admissionv1.AdmissionResponse {
	cluster, now, dryRun := h.watcher.Cluster(write.Ref()), time.Now(), ptr.Deref(request.DryRun, false)
	results := rules.Evaluate(h.policy, write, cluster, now)
	// kubeadm and k3s send a CREATE before they update, and need the API server's AlreadyExists.
	if write.Stored == nil && len(results) > 0 && h.exists(ctx, write.Ref(), results.Denies()) {
		results = nil
	}
	if results.Denies() && !dryRun {
		cluster.History.RecordRefusal(write.Writer.Manager, now)
	}
	h.recorder.Judged(write, results, dryRun)
	return respond(write, results)
}

// exists reports whether a guarded object is stored. A watch can be dead for some seconds before that shows,
// so where a denial depends on the answer, mustBeSure has it ask the API server.
func (h *Handler) exists(ctx context.Context, ref rules.Ref, mustBeSure bool) bool {
	if mustBeSure {
		turnIn(ctx).end()
		return h.watcher.ConfirmExists(ctx, ref)
	}
	stored, isLive := h.watcher.Stored(ref)
	return isLive && stored != nil
}
