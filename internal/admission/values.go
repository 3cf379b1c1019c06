package admission

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// maxValues bounds the memory that decoding takes. Three bytes of JSON can become an entry of
// managedFields, which takes 96, so this many values take 23 MiB. A usual review has about 100.
const maxValues = 250_000

var tooManyValues = fmt.Sprintf("the request has over %d values", maxValues)

// hasTooManyValues counts commas, of which there is one between any two values of a list or an object.
func hasTooManyValues(body []byte) bool {
	return len(body) > maxValues && bytes.Count(body, []byte(",")) > maxValues
}

// allowUndecoded answers a review with too many values. It decodes only the UID that the answer needs.
func allowUndecoded(w http.ResponseWriter, body []byte) *httpError {
	var review struct {
		Request struct{ UID types.UID }
	}
	if json.Unmarshal(body, &review) != nil || review.Request.UID == "" {
		return notAReview
	}
	response := unchecked(tooManyValues)
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	// This fails only if the client has gone.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &response,
	})
	return nil
}
