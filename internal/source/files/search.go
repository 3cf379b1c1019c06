package files

import (
	"errors"
	"maps"
	"regexp"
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
	// releases are the minors that it names beside its settings, with zero for one that cannot be read.
	releases []uint

	// extent is unrendered while it reads a template without its directives.
	extent extent
	// isOfOneHost is true for a file in Ansible's host_vars.
	isOfOneHost bool
}

// read visits the objects of a file, or of a string in one. It finds nothing unless all of them can be read.
func (s *search) read(text []byte, within *location, visit func(*search, object) error) error {
	inner := search{extent: s.extent, isOfOneHost: s.isOfOneHost}
	err := eachObject(text, within, func(o object) error {
		if err := o.misread(); err != nil {
			return err
		}
		return visit(&inner, o)
	})
	if err == nil {
		s.take(inner)
	}
	return err
}

// readTemplate is read for a template that does not parse. It names the file as skipped if that finds nothing.
func (s *search) readTemplate(text []byte, within *location, visit func(*search, object) error) {
	inner := search{extent: unrendered, isOfOneHost: s.isOfOneHost}
	err := inner.read(placeholder.WithoutDirectives(text, isConfiguration), within, visit)
	inner.guarded = slices.DeleteFunc(inner.guarded, func(g Guarded) bool { return !g.Known.hasSettings() })
	if err != nil || len(inner.guarded) == 0 {
		s.skip(template)
		return
	}
	for i := range inner.guarded {
		inner.guarded[i].IsUnrendered = true
	}
	s.take(inner)
}

func (s *search) take(other search) {
	s.guarded, s.titles = append(s.guarded, other.guarded...), append(s.titles, other.titles...)
	s.releases = append(s.releases, other.releases...)
	for _, why := range other.skipped {
		s.skip(why)
	}
}

func (s *search) count() int { return len(s.guarded) + len(s.skipped) }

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
	case o.Object == nil && len(o.path) == 0 && isConfiguration(o.in.text):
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
		s.addFields(o, patch)
	case o.GetKind() == "CustomResourceDefinition":
		// Its schema has the keys of a configuration, and no values.
	default:
		s.noteReleases(o)
		s.addSettings(o)
		s.addClusterAPI(o)
		return s.addChildren(o)
	}
	return nil
}

// isJSONPatch matches an entry of kind's kubeadmConfigPatchesJSON6902, and an operation of a ClusterClass or of kustomize.
func (o object) isJSONPatch() bool {
	path, _ := o.Object["path"].(string)
	return o.GetKind() == kubeadmconfig.Key && o.has("patch") || o.has("op") && strings.Contains(path, "/"+clusterAPIKey)
}

// valuesKey is how a chart or an Ansible role calls the part of a configuration that its user writes.
var valuesKey = regexp.MustCompile(`[cC]luster(C|_c)onfiguration$`)

// Other products have such a key too.
func (o object) isPartOfConfiguration() bool {
	return !o.has("kind") && slices.ContainsFunc(slices.Collect(maps.Keys(o.Object)), kubeadmconfig.IsTopLevelKey)
}

func (s *search) addChildren(o object) error {
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		// kubectl apply keeps a copy of an object in its annotations, and a role describes its variables under their own names.
		if key == "metadata" || key == "argument_specs" {
			continue
		}
		values := object{location: o.at(key)}
		if values.Object = mappingAt(o.Object, key); valuesKey.MatchString(key) && values.isPartOfConfiguration() {
			s.addFields(values, settings)
			continue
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
	before, isOutermost := s.count(), at.in.within == nil
	var err error
	if isOutermost {
		err = s.read(text, &at, (*search).addNested)
	}
	switch _, isFault := errors.AsType[fault](err); {
	case isFault:
		s.skip(unparsed(err))
	case s.count() > before, !isConfiguration(text):
	case err != nil && placeholder.InText(text):
		s.readTemplate(text, &at, (*search).addNested)
	default:
		s.skip(insideText)
	}
}
