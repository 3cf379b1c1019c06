package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// refOf returns the object that a request is about, and whether that could be a guarded one.
func refOf(request *webhook.AdmissionRequest) (rules.Ref, bool) {
	ref := rules.Ref{Kind: request.Kind.Kind, Name: request.Name}
	// Each deletion out of a collection arrives without a name.
	if request.Name == "" && request.Operation == admissionv1.Delete {
		var stored struct{ Metadata struct{ Name string } }
		_ = json.Unmarshal(request.OldObject.Raw, &stored) // an object without a name is not guarded
		ref.Name = stored.Metadata.Name
	}
	return ref, request.Namespace == metav1.NamespaceSystem && request.Kind.Group == ""
}

var operations = []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete}

// writeOf decodes the objects that the operation has. watched is the one that the watch last saw, or nil.
func writeOf(request *webhook.AdmissionRequest, ref rules.Ref, watched *rules.Object) (write rules.Write, err error) {
	if !slices.Contains(operations, request.Operation) {
		return write, errors.New("the operation is not CREATE, UPDATE or DELETE")
	}
	if request.Operation != admissionv1.Create {
		write.Stored, err = decodeObject(ref, "oldObject", request.OldObject.Raw, watched)
		if err != nil {
			return write, err
		}
	}
	switch {
	case request.Operation == admissionv1.Delete:
	case write.Stored != nil && bytes.Equal(request.Object.Raw, request.OldObject.Raw):
		write.Proposed = write.Stored
	default:
		write.Proposed, err = decodeObject(ref, "object", request.Object.Raw, nil)
		if err != nil {
			return write, err
		}
	}
	var options struct{ FieldManager string }
	_ = json.Unmarshal(request.Options.Raw, &options) // without options, the object tells who writes
	write.Writer = rules.WriterOf(write.Stored, write.Proposed, request.UserInfo.Username, options.FieldManager)
	return write, nil
}

// decodeObject returns watched, without parsing its content again, if raw holds that version.
func decodeObject(ref rules.Ref, field string, raw []byte, watched *rules.Object) (*rules.Object, error) {
	if len(raw) == 0 {
		return nil, fmt.Errorf("the request has no %s", field)
	}
	var object metav1.Object = &corev1.ConfigMap{}
	if ref.Kind == rules.KindSecret {
		object = &corev1.Secret{}
	}
	if err := utiljson.Unmarshal(raw, object); err != nil {
		return nil, fmt.Errorf("the request's %s is not a %s: %s", field, ref.Kind, text.Clip(text.Line(err.Error()), 160))
	}
	if isSameVersion(object, watched) {
		return watched, nil
	}
	object.SetName(ref.Name)

	secret, isSecret := object.(*corev1.Secret)
	if !isSecret {
		return rules.FromConfigMap(object.(*corev1.ConfigMap)), nil
	}
	// Each annotation can become a finding, so their number is held to what an API server would store.
	if err := validation.ValidateAnnotationsSize(secret.Annotations); err != nil {
		return nil, fmt.Errorf("the request's %s cannot be stored: %w", field, err)
	}
	return rules.FromSecret(secret), nil
}

func isSameVersion(object metav1.Object, watched *rules.Object) bool {
	return watched != nil && watched.UID != "" &&
		string(object.GetUID()) == watched.UID && object.GetResourceVersion() == watched.ResourceVersion
}
