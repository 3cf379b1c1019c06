package admission

import (
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules"
)

func unchecked(cause string) admissionv1.AdmissionResponse {
	return admissionv1.AdmissionResponse{
		Allowed:          true,
		Warnings:         wrap("certlatch allowed this write unchecked, because "+cause, "certlatch: "),
		AuditAnnotations: map[string]string{"decision": "unchecked"},
	}
}

func respond(write rules.Write, results rules.Results) admissionv1.AdmissionResponse {
	var denials, others []rules.Wording
	var ids []string
	for _, finding := range results.Problems().Capped().Worded() {
		ids = append(ids, finding.Rule)
		if finding.Action == rules.Deny {
			denials = append(denials, finding)
		} else {
			others = append(others, finding)
		}
	}

	response := admissionv1.AdmissionResponse{Allowed: len(denials) == 0, Warnings: warnings(others)}
	if len(ids) > 0 {
		// The API server puts the webhook's name and a slash in front of these keys.
		response.AuditAnnotations = map[string]string{"decision": results.Decision(), "rules": strings.Join(slices.Compact(ids), ",")}
	}
	if len(denials) > 0 {
		response.Result = denial(write, denials)
	}
	return response
}

// denial is 422 for bad content, which makes kubectl edit reopen, and 403 for a deletion.
// It is never 409, which k3s retries.
func denial(write rules.Write, findings []rules.Wording) *metav1.Status {
	status := &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid,
		Details: &metav1.StatusDetails{Kind: write.Ref().Kind, Name: write.Ref().Name},
	}
	if write.Proposed == nil {
		status.Code, status.Reason = http.StatusForbidden, metav1.StatusReasonForbidden
	}
	// On 422 kubectl shows only the causes, and other clients only the message.
	lines := make([]string, len(findings))
	for i, finding := range findings {
		lines[i] = finding.String()
		status.Details.Causes = append(status.Details.Causes, metav1.StatusCause{
			Type: metav1.CauseTypeFieldValueInvalid, Field: finding.Field, Message: finding.Detail(),
		})
	}
	status.Message = strings.Join(lines, "; ")
	return status
}
