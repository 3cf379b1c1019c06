package files

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Guarded is a guarded object, or a configuration that will end up in one.
type Guarded struct {
	*rules.Object
	Known *Known
	// InConfigMap is true if the file has the ConfigMap itself, and not only its text.
	InConfigMap bool
	// IsPatch is true for a patch that leaves the object's text or certificate as it is.
	IsPatch bool

	source location
}

// isPatch reports whether a guarded object only adds something, such as a label, to one that is stored.
func (o object) isPatch() bool {
	// An object that came from a cluster is whole, whatever it lacks.
	if o.GetUID() != "" || o.GetResourceVersion() != "" {
		return false
	}
	if o.hasData() {
		// A configuration under a misspelt key is a fault, and no addition.
		data := mappingAt(o.Object, "data")
		return o.isCore(rules.KindConfigMap) && len(data) > 0 && !hasKeyword(fmt.Append(nil, data))
	}
	for key := range mappingAt(o.Object, "metadata") {
		if key != "name" && key != "namespace" {
			return true
		}
	}
	return o.has("immutable") || o.has("$patch")
}

func (o object) hasData() bool { return o.has("data") || o.has("stringData") }

// addObject takes kubeadm-config or a serving Secret.
func (s *search) addObject(o object) error {
	if o.isCore(rules.KindSecret) {
		return s.addSecret(o)
	}
	return s.addConfiguration(o)
}

func (s *search) addSecret(o object) error {
	pair := map[string]any{}
	for _, section := range []string{"data", "stringData"} {
		for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey} {
			value, found, _ := unstructured.NestedString(o.Object, section, key)
			// Every rule reads the pair, so nothing is left to judge without it.
			if placeholder.In(value) {
				s.skip(template)
				return nil
			}
			if found {
				pair[key] = located{at: o.at(section, key)}
			}
		}
	}
	secret, err := o.asSecret()
	if err != nil {
		return err
	}
	names, _, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", "annotations")
	known := knownIn(map[string]any{"metadata": map[string]any{"annotations": names}, "data": pair}, o.location, whole)
	s.guarded = append(s.guarded, Guarded{Object: rules.FromSecret(secret), Known: known, IsPatch: o.isPatch(), source: o.location})
	return nil
}

// addConfiguration takes the ConfigMap or a document of kubeadm's, and hands the rules its text as it is written.
func (s *search) addConfiguration(o object) error {
	configMap, err := o.asConfigMap()
	if err != nil {
		return err
	}
	inConfigMap, text := o.isCore(rules.KindConfigMap), configMap.Data[kubeadmconfig.Key]
	fields := object{location: o.location}
	if holder := o.at("data", kubeadmconfig.Key); inConfigMap && text != "" {
		fields.location = location{in: &document{text: []byte(text), within: &holder}}
	}
	parses := yamlguard.CheckAliases(text) == nil && yaml.Unmarshal([]byte(text), &fields.Object) == nil
	switch {
	case !parses && placeholder.InText([]byte(text)):
		s.skip(template)
	case placeholder.In(fields.anyCase("apiVersion")):
		return s.addFields(fields, whole)
	default:
		s.guarded = append(s.guarded, Guarded{
			Object: rules.FromConfigMap(configMap), Known: knownIn(fields.Object, fields.location, whole),
			InConfigMap: inConfigMap, IsPatch: inConfigMap && o.isPatch(), source: o.location,
		})
	}
	return nil
}

// addFields takes a configuration that a tool will complete before kubeadm sees it.
func (s *search) addFields(o object, extent extent) error {
	guarded, err := fromFields(o, extent, nil)
	if err == nil {
		s.guarded = append(s.guarded, guarded)
	}
	return err
}

func fromFields(o object, extent extent, annotations map[string]string) (Guarded, error) {
	// kind used to match its patches by name.
	delete(o.Object, "metadata")
	known := knownIn(o.Object, o.location, extent)
	if version := o.anyCase("apiVersion"); !strings.HasPrefix(version, kubeadmconfig.Group) || placeholder.In(version) {
		toNewestVersion(o.Object)
		known.forget("apiVersion")
	}
	text, err := yaml.Marshal(o.Object)
	if err != nil {
		return Guarded{}, err
	}
	configMap := configMapOf(text)
	configMap.Annotations = annotations
	return Guarded{Object: rules.FromConfigMap(configMap), Known: known, source: o.location}, nil
}
