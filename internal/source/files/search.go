package files

import (
	"bytes"
	"cmp"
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

	// finds counts what was added or skipped. Unlike skipped, it counts each repeat.
	finds int
	scope
}

// scope is what holds for the part of a file that is being searched.
type scope struct {
	// extent is unrendered while a template is read without its directives.
	extent extent
	// isOfOneHost is true for a file in Ansible's host_vars.
	isOfOneHost bool
	// isOnlyK3sFile is true for a config.yaml that has no config.yaml.d beside it.
	isOnlyK3sFile bool
	// isUnderWhen is true inside an Ansible task with a when.
	isUnderWhen bool
	// release is the minor that the nearest mapping around this part names, or zero.
	release uint
}

// read visits the objects of a file, or of a string in one. It finds nothing unless all of them can be read.
func (s *search) read(text []byte, within *location, visit func(*search, object) error) error {
	inner := search{scope: s.scope}
	var current *document
	err := eachObject(text, within, func(o object) error {
		if err := o.misread(); err != nil {
			return err
		}
		if o.in != current && o.in.dropsSetting() {
			inner.skip(dropped)
		}
		current = o.in
		return visit(&inner, o)
	})
	if err == nil {
		s.take(inner)
	}
	return err
}

// readTemplate is read for a template that does not parse. It names the file as skipped if that finds nothing.
func (s *search) readTemplate(text []byte, within *location, visit func(*search, object) error) {
	inner := search{scope: s.scope}
	inner.extent = unrendered
	err := inner.read(placeholder.WithoutDirectives(text, hasConfiguration), within, visit)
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
	s.guarded = append(s.guarded, other.guarded...)
	s.titles = append(s.titles, other.titles...)
	s.releases = append(s.releases, other.releases...)
	s.finds += len(other.guarded)
	for _, why := range other.skipped {
		s.skip(why)
	}
}

func (s *search) add(guarded Guarded) {
	guarded.Release, guarded.isUnderWhen = cmp.Or(guarded.Release, s.release), s.isUnderWhen
	s.guarded = append(s.guarded, guarded)
	s.finds++
}

func (s *search) skip(why Skip) {
	if !slices.Contains(s.skipped, why) {
		s.skipped = append(s.skipped, why)
	}
	s.finds++
}

// addTopLevel takes an object that kubectl or kubeadm would read from the file.
func (s *search) addTopLevel(o object) error {
	s.titles.add(o)
	switch {
	case (o.isGuarded(rules.KindSecret) || o.isGuarded(rules.KindConfigMap)) && !o.isPatch():
		return s.addWhole(o, s.addObject)
	case o.kubeadmKind() == kubeadmconfig.Key && !bytes.Contains(o.in.json, []byte(`"`+patchDirective+`":`)):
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
	case o.Object == nil && len(o.path) > 0:
		return s.addString([]byte(o.text), o.location)
	case o.Object == nil:
		// Prose can be one long YAML string.
		if mentionsSetting(o.in.text) {
			s.skip(insideText)
		}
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
		return s.addMapping(o)
	}
	return nil
}

// addMapping takes a mapping that is no configuration itself, and may hold some.
func (s *search) addMapping(o object) error {
	outer, findsBefore := s.scope, s.finds
	defer func() { s.scope = outer }()
	named := o.releasesNamed()
	s.releases = append(s.releases, named...)
	if len(named) == 1 {
		s.release = named[0]
	}
	s.isUnderWhen = s.isUnderWhen || o.has("when")

	read := s.addSettings(o)
	s.addClusterAPI(o)
	for _, key := range slices.Sorted(maps.Keys(o.Object)) {
		if slices.Contains(read, key) {
			continue
		}
		if err := s.addChild(o, key); err != nil {
			return err
		}
	}
	if o.isKindCluster() && s.finds == findsBefore {
		s.skip(plainKindCluster)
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

// isPartOfConfiguration tells kubeadm's fields from those that other products keep under a key of the same name.
func (o object) isPartOfConfiguration() bool {
	return !o.has("kind") && slices.ContainsFunc(slices.Collect(maps.Keys(o.Object)), kubeadmconfig.IsTopLevelKey)
}

func (s *search) addChild(o object, key string) error {
	// kubectl apply keeps a copy of an object in its annotations, and a role describes its variables under their own names.
	if key == "metadata" && o.has("kind") || key == "argument_specs" {
		return nil
	}
	child := object{location: o.at(key)}
	child.Object = mappingAt(o.Object, key)
	isValuesKey := valuesKey.MatchString(key)
	if isValuesKey && child.isPartOfConfiguration() {
		s.addFields(child, settings)
		return nil
	}

	findsBefore := s.finds
	err := s.addValue(o.Object[key], child.location)
	text, _ := o.Object[key].(string)
	switch {
	case s.finds > findsBefore:
	case isValuesKey && placeholder.In(text):
		s.skip(template)
	case isValuesKey && strings.Contains(text, ":"):
		s.skip(insideText)
	case !isValuesKey && optionOf(key) == "" && mentionsSetting([]byte(key+":")):
		// The setting is only a part of the key, as in server.tls-san.
		s.skip(insideText)
	}
	return err
}

func (s *search) addValue(value any, at location) error {
	if len(at.path) > maxPathSteps {
		s.skip(tooDeep)
		return nil
	}
	switch value := value.(type) {
	case string:
		return s.addString([]byte(value), at)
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
// Any but kind's may as well be a script, so a fault in it is no error.
func (s *search) addString(text []byte, at location) error {
	// Aliases multiply with each string inside a string, so the search stops at the first.
	isOutermost := at.in.within == nil
	if isOutermost && at.isKindPatch() && s.extent != unrendered && !placeholder.InText(text) {
		return s.addKindPatch(text, at)
	}
	if !hasKeyword(text) {
		return nil
	}
	findsBefore := s.finds
	var err error
	if isOutermost {
		err = s.read(text, &at, (*search).addNested)
	}
	_, isFault := errors.AsType[fault](err)
	switch {
	case isFault:
		s.skip(unparsed(err))
	case s.finds > findsBefore, !mentionsSetting(text):
	case err != nil && placeholder.InText(text):
		s.readTemplate(text, &at, (*search).addNested)
	default:
		s.skip(insideText)
	}
	return nil
}
