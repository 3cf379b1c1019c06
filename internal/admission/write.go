package admission

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// target returns the object that a request is about, if that could be a guarded one.
func target(request *webhook.AdmissionRequest) (rules.Ref, bool) {
	ref := rules.Ref{Kind: request.Kind.Kind, Name: request.Name}
	// Each deletion out of a collection arrives without a name.
	var stored struct{ Metadata struct{ Name string } }
	if request.Name == "" && request.Operation == admissionv1.Delete && json.Unmarshal(request.OldObject.Raw, &stored) == nil {
		ref.Name = stored.Metadata.Name
	}
	return ref, request.Namespace == metav1.NamespaceSystem && request.Kind.Group == ""
}

// writeOf decodes the objects that the operation has. watched is the one that the watch last saw, or nil.
func writeOf(request *webhook.AdmissionRequest, ref rules.Ref, watched *rules.Object) (write rules.Write, err error) {
	if !slices.Contains([]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete}, request.Operation) {
		return write, errors.New("the operation is not CREATE, UPDATE or DELETE")
	}
	if request.Operation != admissionv1.Create {
		if write.Stored, err = decodeObject(ref, "oldObject", request.OldObject.Raw, watched); err != nil {
			return write, err
		}
	}
	switch {
	case request.Operation == admissionv1.Delete:
	case write.Stored != nil && bytes.Equal(request.Object.Raw, request.OldObject.Raw):
		write.Proposed = write.Stored
	default:
		if write.Proposed, err = decodeObject(ref, "object", request.Object.Raw, nil); err != nil {
			return write, err
		}
	}
	var options struct{ FieldManager string }
	_ = json.Unmarshal(request.Options.Raw, &options) // without options, the object tells who writes
	write.Writer = rules.WriterOf(write.Stored, write.Proposed, request.UserInfo.Username, options.FieldManager)
	return write, nil
}

// decodeObject does not parse again a version that the watch has read.
func decodeObject(ref rules.Ref, field string, raw []byte, watched *rules.Object) (*rules.Object, error) {
	isWatched := func(meta *metav1.ObjectMeta) bool {
		return watched != nil && meta.ResourceVersion == watched.ResourceVersion && string(meta.UID) == watched.UID && meta.UID != ""
	}
	if len(raw) == 0 {
		return nil, fmt.Errorf("the request has no %s", field)
	}
	var err error
	if ref.Kind == rules.KindSecret {
		var secret corev1.Secret
		if err = utiljson.Unmarshal(raw, &secret); err == nil {
			if secret.Name = ref.Name; isWatched(&secret.ObjectMeta) {
				return watched, nil
			}
			return rules.FromSecret(&secret), nil
		}
	} else {
		var configMap corev1.ConfigMap
		if err = utiljson.Unmarshal(raw, &configMap); err == nil {
			if configMap.Name = ref.Name; isWatched(&configMap.ObjectMeta) {
				return watched, nil
			}
			return rules.FromConfigMap(&configMap), nil
		}
	}
	return nil, fmt.Errorf("the request's %s is not a %s: %s", field, ref.Kind, text.Clip(text.Line(err.Error()), 160))
}
