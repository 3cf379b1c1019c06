package rules

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/internal/serving"
)

// Ref names an object in kube-system.
type Ref struct {
	Kind, Name string
}

// NodeRef is the Object of a result that a node has reported.
func NodeRef(name string) Ref { return Ref{Name: "node/" + name} }

// The kinds of the guarded objects.
const (
	KindConfigMap = "ConfigMap"
	KindSecret    = "Secret"
)

// KubeadmConfig is the name of the guarded ConfigMap.
const KubeadmConfig = "kubeadm-config"

// Guarded returns the objects that certlatch guards.
func Guarded() []Ref {
	return []Ref{{KindConfigMap, KubeadmConfig}, {KindSecret, "k3s-serving"}, {KindSecret, "rke2-serving"}}
}

// Resource returns the API resource of the object's kind.
func (r Ref) Resource() string { return strings.ToLower(r.Kind) + "s" }

// Object is what the rules read of a guarded object. It holds no key material and never changes.
type Object struct {
	Ref
	UID, ResourceVersion string
	// Written is when the guarded field's owner last wrote, or zero.
	Written time.Time

	overrides []string
	// manager owns the guarded field, and tracked is false if the object has no managedFields.
	manager string
	tracked bool

	// One of these is set.
	configMap *kubeadm.ConfigMap
	secret    *serving.Secret
}

// FromConfigMap reads kubeadm-config.
func FromConfigMap(configMap *corev1.ConfigMap) *Object {
	object := newObject(KindConfigMap, &configMap.ObjectMeta, kubeadmconfig.Key)
	object.configMap = kubeadm.Summarize(configMap)
	return object
}

// FromSecret reads a serving Secret.
func FromSecret(secret *corev1.Secret) *Object {
	object := newObject(KindSecret, &secret.ObjectMeta, corev1.TLSCertKey)
	object.secret = serving.Summarize(secret, object.manager)
	return object
}

// Manager returns the field manager that last changed the text or the certificate, or "".
func (o *Object) Manager() string { return o.manager }

// config returns kubeadm-config's configuration. It is nil for any other object, and for none.
func (o *Object) config() *kubeadmconfig.Config {
	if o == nil || o.configMap == nil {
		return nil
	}
	return o.configMap.Config()
}

// Expiry returns when a Secret's certificate expires, or zero.
func (o *Object) Expiry() time.Time {
	if o.secret == nil {
		return time.Time{}
	}
	return o.secret.Expiry()
}

// Equal reports whether the two differ in nothing that a rule reads. Either may be nil.
func (o *Object) Equal(other *Object) bool {
	switch {
	case o == nil || other == nil:
		return o == other
	case o.configMap != nil && other.configMap != nil:
		return o.configMap.Equal(other.configMap)
	case o.secret != nil && other.secret != nil:
		return o.secret.Equal(other.secret)
	}
	return false
}

func newObject(kind string, meta *metav1.ObjectMeta, dataKey string) *Object {
	object := &Object{
		Ref: Ref{kind, meta.Name}, UID: string(meta.UID), ResourceVersion: meta.ResourceVersion,
		overrides: OverridesIn(meta.Annotations[OverrideAnnotation]),
		tracked:   len(meta.ManagedFields) > 0,
	}
	for _, entry := range meta.ManagedFields {
		if !ownsDataKey(entry, dataKey) {
			continue
		}
		object.manager = entry.Manager
		if entry.Time != nil {
			object.Written = entry.Time.Time
		}
		break
	}
	return object
}

// ownsDataKey reports whether an entry of managedFields owns a key under data. It stops reading after
// that section, which comes before the long list of a Secret's annotations.
func ownsDataKey(entry metav1.ManagedFieldsEntry, key string) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	fields := json.NewDecoder(bytes.NewReader(entry.FieldsV1.GetRawBytes()))
	_, err := fields.Token() // the opening brace
	for err == nil && fields.More() {
		var owned map[string]struct{}
		section, _ := fields.Token()
		err = fields.Decode(&owned)
		if section == "f:data" {
			_, owns := owned["f:"+key]
			return owns
		}
	}
	return false
}

// HasName reports whether a serving Secret, which may be nil, lists a name.
func (o *Object) HasName(name string) bool {
	return o != nil && o.secret != nil && o.secret.Lists(name)
}
