package admission

import (
	"bytes"
	"errors"
	"fmt"

	// This is encoding/json/v2 for Go 1.26. docs/performance.md says what it saves.
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// request is the part of an AdmissionRequest that certlatch reads. The objects stay undecoded
// until it is known that they are guarded.
type request struct {
	UID       types.UID               `json:"uid"`
	Kind      metav1.GroupVersionKind `json:"kind"`
	Name      string                  `json:"name"`
	Namespace string                  `json:"namespace"`
	Operation admissionv1.Operation   `json:"operation"`
	DryRun    bool                    `json:"dryRun"`
	UserInfo  struct {
		Username string `json:"username"`
	} `json:"userInfo"`
	Options struct {
		FieldManager string `json:"fieldManager"`
	} `json:"options"`
	Object    jsontext.Value `json:"object"`
	OldObject jsontext.Value `json:"oldObject"`
}

func decodeReview(body []byte) (*request, error) {
	var review struct {
		APIVersion string   `json:"apiVersion"`
		Request    *request `json:"request"`
	}
	switch err := unmarshal(body, &review); {
	case err != nil:
		return nil, fmt.Errorf("the body is not an AdmissionReview: %w", err)
	case review.APIVersion != reviewType.APIVersion:
		return nil, errors.New("the body's apiVersion must be " + reviewType.APIVersion)
	case review.Request == nil || review.Request.UID == "":
		return nil, errors.New("the AdmissionReview has no request.uid")
	}
	return review.Request, nil
}

// target returns the object that the request is about, if that could be a guarded one.
func (r *request) target() (rules.Ref, bool) {
	ref := rules.Ref{Kind: r.Kind.Kind, Name: r.Name}
	// Each deletion out of a collection arrives without a name.
	if r.Name == "" && r.Operation == admissionv1.Delete {
		var stored struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
		}
		if unmarshal(r.OldObject, &stored) == nil {
			ref.Name = stored.Metadata.Name
		}
	}
	return ref, r.Namespace == metav1.NamespaceSystem && r.Kind.Group == ""
}

// write decodes the objects that the operation has.
func (r *request) write(ref rules.Ref) (write rules.Write, err error) {
	switch r.Operation {
	case admissionv1.Create, admissionv1.Update, admissionv1.Delete:
	default:
		return write, errors.New("the operation is not CREATE, UPDATE or DELETE")
	}
	if r.Operation != admissionv1.Create {
		if write.Stored, err = decodeObject(ref, "oldObject", r.OldObject); err != nil {
			return write, err
		}
	}
	switch {
	case r.Operation == admissionv1.Delete:
	case write.Stored != nil && bytes.Equal(r.Object, r.OldObject):
		write.Proposed = write.Stored
	default:
		if write.Proposed, err = decodeObject(ref, "object", r.Object); err != nil {
			return write, err
		}
	}
	write.Writer = rules.WriterOf(write.Stored, write.Proposed, r.UserInfo.Username, r.Options.FieldManager)
	return write, nil
}

func decodeObject(ref rules.Ref, field string, raw []byte) (*rules.Object, error) {
	if len(raw) == 0 || string(raw) == "null" {
		return nil, fmt.Errorf("the request has no %s", field)
	}
	var err error
	if ref.Kind == rules.KindSecret {
		var secret corev1.Secret
		if err = unmarshal(raw, &secret); err == nil {
			secret.Name = ref.Name
			return rules.FromSecret(&secret), nil
		}
	} else {
		var configMap corev1.ConfigMap
		if err = unmarshal(raw, &configMap); err == nil {
			configMap.Name = ref.Name
			return rules.FromConfigMap(&configMap), nil
		}
	}
	return nil, fmt.Errorf("the request's %s is not a %s: %w", field, ref.Kind, err)
}

// lenient takes what the API server's own decoder takes.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func unmarshal(data []byte, into any) error {
	if err := json.Unmarshal(data, into, lenient); err != nil {
		return errors.New(text.Clip(text.Line(err.Error()), 160))
	}
	return nil
}
