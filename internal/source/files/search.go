package files

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/pkg/rules"
)

// search finds what there is to judge in one file, wherever people keep it.
type search struct {
	guarded []Guarded
	skipped []Skip
	titles  titles
	// whole are the objects that the file would store.
	whole []rules.Ref
}

func (s *search) skip(why Skip) {
	if !slices.Contains(s.skipped, why) {
		s.skipped = append(s.skipped, why)
	}
}

// addTopLevel takes an object that kubectl or kubeadm would read from the file.
func (s *search) addTopLevel(o object) error {
	s.titles.add(o)
	switch {
	case (o.isGuarded(rules.KindSecret) || o.isGuarded(rules.KindConfigMap)) && !o.isPatch():
		return s.addWhole(o, s.addObject)
	case o.kubeadmKind() == kubeadmconfig.Key:
		return s.addWhole(o, s.addConfiguration)
	}
	return s.addNested(o)
}

func (s *search) addWhole(o object, add visitor) error {
	ref := rules.Ref{Kind: rules.KindConfigMap, Name: rules.KubeadmConfig}
	if o.isCore(rules.KindSecret) {
		ref = rules.Ref{Kind: rules.KindSecret, Name: o.GetName()}
	}
	if slices.Contains(s.whole, ref) {
		return errTwice
	}
	s.whole = append(s.whole, ref)
	return add(o)
}

// addNested takes any other mapping, and looks inside it.
func (s *search) addNested(o object) error {
	switch {
	case o.Object == nil && len(o.path) == 0 && mentions(o.in.text, startsConfiguration):
		// Prose can be one long YAML string.
		s.skip(insideText)
	case o.isGuarded(rules.KindSecret), o.isGuarded(rules.KindConfigMap):
		// Otherwise it only points at the object, as a task does that looks it up.
		if o.hasData() || o.isPatch() {
			return s.addObject(o)
		}
	case o.hasGuardedName(rules.KindSecret), o.hasGuardedName(rules.KindConfigMap):
		s.skip(otherNamespace)
	case o.isJSONPatch():
		s.skip(jsonPatch)
	case o.kubeadmKind() == kubeadmconfig.Key:
		// kind merges it into its own, and Ansible often into others.
		return s.addFields(o, patch)
	case o.GetKind() == "CustomResourceDefinition":
		// Its schema has the keys of a configuration, and no values.
	default:
		if err := s.addClusterAPI(o); err != nil {
			return err
		}
		return s.addChildren(o)
	}
	return nil
}

// isJSONPatch matches an entry of kind's kubeadmConfigPatchesJSON6902, and an operation of a ClusterClass or of kustomize.
func (o object) isJSONPatch() bool {
	path, _ := o.Object["path"].(string)
	return o.GetKind() == kubeadmconfig.Key && o.has("patch") || o.has("op") && strings.Contains(path, "/"+clusterAPIKey)
}

func (s *search) addChildren(o object) error {
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		// kubectl apply keeps a copy of an object in its annotations.
		if key == "metadata" {
			continue
		}
		if fields, _ := o.Object[key].(map[string]any); key == clusterAPIKey && len(fields) > 0 && fields["kind"] == nil {
			s.skip(strayValues)
		}
		if err := s.addValue(o.Object[key], o.at(key)); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) addValue(value any, at location) error {
	if len(at.path) > maxPathSteps {
		s.skip(tooDeep)
		return nil
	}
	switch value := value.(type) {
	case string:
		s.addString([]byte(value), at)
	case map[string]any:
		o := object{location: at}
		o.Object = value
		return s.addNested(o)
	case []any:
		for i, item := range value {
			if err := s.addValue(item, at.at(strconv.Itoa(i))); err != nil {
				return err
			}
		}
	}
	return nil
}

// addString looks into a string such as a patch of kind's, or a file that Ansible or cloud-init writes.
// It may as well be a script, so nothing in it is an error.
func (s *search) addString(text []byte, at location) {
	if !hasKeyword(text) {
		return
	}
	// Aliases multiply with each string inside a string, so the search stops at the first.
	var inner search
	parses := at.in.within == nil && eachObject(text, &at, inner.addNested) == nil
	switch {
	case parses && len(inner.guarded)+len(inner.skipped) > 0:
		s.guarded = append(s.guarded, inner.guarded...)
		for _, why := range inner.skipped {
			s.skip(why)
		}
	case !mentions(text, startsConfiguration):
	case placeholder.InText(text):
		s.skip(template)
	default:
		s.skip(insideText)
	}
}
