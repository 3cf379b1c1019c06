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
	// IsOfK3s is true for the arguments of a k3s or RKE2 server, which no ConfigMap shares among nodes.
	IsOfK3s bool
	// IsJoiningServer is true for the whole config.yaml of such a server, where an absent option has its default.
	IsJoiningServer bool
	// IsUnrendered is true if it is from a template that was read without its directives.
	IsUnrendered bool
	// IsKubeadmFile is true for a document that is given to kubeadm as it is, with --config.
	IsKubeadmFile bool
	// TakesOverride is true if the file has an object whose annotations reach the rules.
	TakesOverride bool
	// Release is the minor that a label names, or a key beside the configuration. It is zero without one.
	Release uint

	source      location
	fields      object
	annotations map[string]string
	// isOfInstaller is true if the configuration was made from an installer's keys.
	isOfInstaller bool
	options       []option
	optionsAt     map[setting]location
	// isUnderWhen is true inside an Ansible task with a when. branches returns the conditional parts of the file.
	isUnderWhen bool
	branches    func() []placeholder.Branch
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
	return o.has("immutable") || o.has(patchDirective)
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
			if placeholder.In(value) || s.extent == unrendered {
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
	s.add(Guarded{
		Object: rules.FromSecret(secret), Known: known, IsPatch: o.isPatch(), TakesOverride: true, source: o.location,
	})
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
	if inConfigMap && text != "" {
		holder := o.at("data", kubeadmconfig.Key)
		fields.location = location{in: &document{text: []byte(text), within: &holder}}
	}

	extent := s.extent
	parses := fields.decode([]byte(text))
	if !parses && placeholder.InText([]byte(text)) || extent == unrendered && len(fields.Object) == 0 {
		rest := placeholder.WithoutDirectives([]byte(text), hasConfiguration)
		parses = fields.decode(rest)
		if !inConfigMap || !parses || len(fields.Object) == 0 {
			s.skip(template)
			return nil
		}
		fields.in.text, extent = rest, unrendered
	}

	guarded := Guarded{Object: rules.FromConfigMap(configMap), fields: fields, annotations: configMap.Annotations}
	if extent == unrendered || placeholder.In(fields.anyCase("apiVersion")) {
		guarded = fromFields(fields, extent, configMap.Annotations)
	} else {
		guarded.Known = knownIn(fields.Object, fields.location, whole)
		guarded.Release = minorIn(fields.Object["kubernetesVersion"])
		guarded.InConfigMap, guarded.IsPatch = inConfigMap, inConfigMap && o.isPatch()
	}
	guarded.TakesOverride, guarded.IsUnrendered, guarded.source = inConfigMap, extent == unrendered, o.location
	guarded.IsKubeadmFile = !inConfigMap && guarded.Known.All("apiVersion")
	s.add(guarded)
	return nil
}

func (o *object) decode(text []byte) (parses bool) {
	o.Object = nil
	if len(text) > kubeadmconfig.MaxBytes || yamlguard.CheckAliases(string(text)) != nil {
		return false
	}
	return yaml.Unmarshal(text, &o.Object) == nil
}

// addFields takes a configuration that a tool will complete before kubeadm sees it.
func (s *search) addFields(o object, extent extent) {
	if !isDeletion(o.Object) {
		s.add(fromFields(o, max(extent, s.extent), nil))
	}
}

func fromFields(o object, extent extent, annotations map[string]string) Guarded {
	// kind used to match its patches by name.
	delete(o.Object, "metadata")
	blankDeletions(o.Object)
	known, release := knownIn(o.Object, o.location, extent), minorIn(o.Object["kubernetesVersion"])
	dropBlankItems(o.Object)

	version := o.anyCase("apiVersion")
	if !strings.HasPrefix(version, kubeadmconfig.Group) || placeholder.In(version) {
		toNewestVersion(o.Object)
		known.forget("apiVersion")
	}
	if extent == settings {
		// A chart may write the version in any way.
		delete(o.Object, "kubernetesVersion")
	}
	return Guarded{
		Object: objectOf(o.Object, annotations), Known: known, Release: release,
		source: o.location, fields: o, annotations: annotations,
	}
}

func objectOf(fields map[string]any, annotations map[string]string) *rules.Object {
	// They were decoded from JSON, so they can be encoded.
	text, _ := yaml.Marshal(fields)
	configMap := configMapOf(text)
	configMap.Annotations = annotations
	return rules.FromConfigMap(configMap)
}
