package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Mutate serves POST /mutate, the latch. It never denies: the validating webhook judges what comes of it.
func (h *Handler) Mutate() http.Handler { return h.serving(h.latch) }

func (h *Handler) latch(_ context.Context, request *webhook.AdmissionRequest, write rules.Write) admissionv1.AdmissionResponse {
	response := admissionv1.AdmissionResponse{Allowed: true}
	plan := rules.PlanLatch(h.policy, write, h.watcher.Cluster(write.Ref()).Facts, time.Now())
	if plan.Reason == "" {
		return response
	}

	isSafe, isEnforced := len(plan.Repairs) > 0, h.policy.Mode == rules.Enforce
	message := "certlatch did not keep the stored etcd key pair: " + plan.Reason
	if isSafe {
		cert, key := plan.Repairs[0], plan.Repairs[1]
		patch, err := keepingPatch(request, cert, key)
		if err != nil {
			cause := "could not keep the stored etcd key pair: " + err.Error()
			h.recorder.BadObject(cause)
			response.Warnings = wrap("certlatch "+cause, "certlatch: ")
			return response
		}
		verb := "would keep"
		if isEnforced {
			verb = "kept"
			response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
		message = fmt.Sprintf("certlatch %s the stored etcd key pair, %s and its key, in place of the uploaded one. %s",
			verb, text.Show(cert.To), plan.Reason)
	}
	h.recorder.LatchDecided(write, message, isSafe, isEnforced, ptr.Deref(request.DryRun, false))
	response.Warnings = wrap(message, "certlatch: ")
	return response
}

func keepingPatch(request *webhook.AdmissionRequest, cert, key rule.Repair) ([]byte, error) {
	var proposed corev1.ConfigMap
	if err := json.Unmarshal(request.Object.Raw, &proposed); err != nil {
		return nil, err
	}
	document, err := kubeadmconfig.SetEtcdPair(proposed.Data[kubeadmconfig.Key], cert.To, key.To)
	if err != nil {
		return nil, err
	}
	return json.Marshal([]map[string]string{{"op": "replace", "path": "/data/" + kubeadmconfig.Key, "value": document}})
}
