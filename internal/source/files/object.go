package files

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// object is one object of a file as kubectl sees it: keys are case-sensitive, and the last of a repeated one wins.
type object struct {
	unstructured.Unstructured
	// in is the document that holds it, and path the way to it through Lists.
	in   *document
	path []string
}

func (o object) title() string {
	parts := []string{o.GetKind(), o.GetNamespace(), o.GetName()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// isCore reports whether it is of this kind in Kubernetes' own API group. Other groups have a Node or a Secret too.
func (o object) isCore(kind string) bool {
	return o.GetKind() == kind && !strings.Contains(o.GetAPIVersion(), "/")
}

// A file may leave the namespace to kubectl -n.
func (o object) isIn(namespace string) bool {
	return cmp.Or(o.GetNamespace(), namespace) == namespace
}

// kubeadmKind returns the kind of one of kubeadm's own documents, and otherwise "".
func (o object) kubeadmKind() string {
	kind := o.anyCase("kind")
	group, _, hasGroup := strings.Cut(o.anyCase("apiVersion"), "/")
	if hasGroup && group != kubeadmconfig.Group {
		return ""
	}
	// kubeadm needs no kind. It sorts its keys, so a text that was cut off before its kind lacks the version too.
	if _, whole := o.Object["kubernetesVersion"]; kind == "" && hasGroup && whole {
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

// into decodes it into an API type. The way through JSON gives errors that name the field.
func (o object) into(typed any) error {
	data, err := json.Marshal(o.Object)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, typed)
}
