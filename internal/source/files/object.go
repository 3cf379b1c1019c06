package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/pkg/rules"
)

// object is one object of a file as kubectl sees it: keys are case-sensitive, and the last of a repeated one wins.
type object struct {
	unstructured.Unstructured
	location
	// text is the value, if that is a string and not a mapping.
	text string
}

// location is a document, and the keys and indexes that lead to a value in it.
type location struct {
	in   *document
	path []string
	// key is the name of the value in the file, where a finding's field would be another.
	key string
}

func (l location) at(steps ...string) location {
	return location{in: l.in, path: slices.Concat(l.path, steps)}
}

func (l location) calledBy(key string) location {
	l.key = key
	return l
}

func (o object) title() string {
	parts := []string{o.GetKind(), o.GetNamespace(), o.GetName()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// isCore reports whether it is of this kind in Kubernetes' own API group. Other groups have a Node or a Secret too.
func (o object) isCore(kind string) bool {
	return o.GetKind() == kind && !strings.Contains(o.GetAPIVersion(), "/")
}

// A file may leave the namespace to kubectl -n, or to a template.
func (o object) isIn(namespace string) bool {
	return cmp.Or(o.GetNamespace(), namespace) == namespace || placeholder.In(o.GetNamespace())
}

func (o object) hasGuardedName(kind string) bool {
	return o.isCore(kind) && slices.Contains(rules.Guarded(), rules.Ref{Kind: kind, Name: o.GetName()})
}

func (o object) isGuarded(kind string) bool {
	return o.hasGuardedName(kind) && o.isIn(metav1.NamespaceSystem)
}

// kubeadmKind returns the kind of one of kubeadm's own documents, and otherwise "".
func (o object) kubeadmKind() string {
	kind := o.anyCase("kind")
	group, _, hasGroup := strings.Cut(o.anyCase("apiVersion"), "/")
	if hasGroup && group != kubeadmconfig.Group && !placeholder.In(group) {
		return ""
	}
	// kubeadm needs no kind. It sorts its keys, so a text that was cut off before its kind lacks the version too.
	if kind == "" && group == kubeadmconfig.Group && hasGroup && o.has("kubernetesVersion") {
		return kubeadmconfig.Key
	}
	return kind
}

// anyCase reads apiVersion or kind as kubeadm does.
func (o object) anyCase(name string) string {
	var spelling string
	for key := range o.Object {
		if strings.EqualFold(key, name) {
			spelling = max(spelling, key)
		}
	}
	value, _ := o.Object[spelling].(string)
	return value
}

func (o object) has(fields ...string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(o.Object, fields...)
	return found
}

// asConfigMap takes kubeadm-config, or a ClusterConfiguration that stands for it.
func (o object) asConfigMap() (*corev1.ConfigMap, error) {
	if o.isCore(rules.KindConfigMap) {
		configMap := &corev1.ConfigMap{}
		return configMap, o.into(configMap)
	}
	if len(o.path) > 0 {
		written, err := utiljson.Marshal(o.Object)
		return configMapOf(written), err
	}
	// The text stays as the file has it, so that the rules see repeated keys and unquoted values.
	written := o.in.text
	// A file's first document keeps its separator, which must not hide that JSON follows.
	if bytes.HasPrefix(written, []byte("---")) {
		_, written, _ = bytes.Cut(written, []byte("\n"))
	}
	return configMapOf(written), nil
}

func configMapOf(configuration []byte) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig},
		Data:       map[string]string{kubeadmconfig.Key: string(configuration)},
	}
}

// asSecret merges stringData into data, as the API server does.
func (o object) asSecret() (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := o.into(secret); err != nil {
		return nil, err
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

// into decodes it into an API type. The way through JSON gives errors that name the field.
func (o object) into(typed any) error {
	data, err := json.Marshal(o.Object)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, typed)
}
