package files

import (
	"cmp"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
)

// extent says how much of a configuration a file has. Each has less than the one before.
type extent int

const (
	// In a whole configuration an absent field has its default.
	whole extent = iota
	// In a patch it is unknown.
	patch
	// A template that is read without its directives may lack entries of any list or mapping.
	unrendered
	// A tool puts settings into a form of its own choosing, so only their text is known.
	settings
)

// Known says which parts of an object a file settles, and where. It does not settle a value that holds a placeholder,
// nor what its extent leaves out. Fields are spelt as in findings.
type Known struct {
	extent extent
	// written has each field that the file writes, alone and with each of its values.
	written map[setting]location
	// unknown are the fields that the file does not settle, and aroundUnknown those that contain one.
	unknown, aroundUnknown sets.Set[string]
	// single are the fields that have one value, and no list or mapping.
	single sets.Set[string]
	// placeholders are the values and keys that hold a placeholder. unfilled are their fields, as the file calls them.
	placeholders, unfilled sets.Set[string]
}

// setting is a field with one of its values. In Known the value is in lower case, as it is in some findings.
type setting struct{ field, value string }

// located is a value that the file has elsewhere than the object that is judged.
type located struct {
	value string
	at    location
}

func (l located) MarshalJSON() ([]byte, error) { return json.Marshal(l.value) }

func knownIn(fields map[string]any, at location, extent extent) *Known {
	k := &Known{
		extent: extent, written: map[setting]location{},
		unknown: sets.New[string](), aroundUnknown: sets.New[string](), single: sets.New[string](),
		placeholders: sets.New[string](), unfilled: sets.New[string](),
	}
	k.add(kubeadmconfig.Place{Value: fields}, at, 0)
	return k
}

// Placeholders returns the fields in which a value or a key holds a placeholder.
func (k *Known) Placeholders() []string { return sets.List(k.unfilled) }

// Keys reports whether kubeadm will get the keys as the file spells them.
func (k *Known) Keys() bool { return k.extent != settings }

// Value reports whether the file settles that a field has this value, or that it lacks it.
func (k *Known) Value(field, value string) bool {
	field, value = dashed(field), strings.ToLower(value)
	switch {
	case k.placeholders.Has(value):
		return false
	case value != "" && k.has(field, value):
		// One entry of a list is known, whatever the others are.
		return true
	case k.extent == patch && !k.has(field, ""), k.extent == unrendered && !k.single.Has(field), k.extent == settings:
		return false
	}
	for ; field != ""; field = parentOf(field) {
		if k.unknown.Has(field) {
			return false
		}
	}
	return true
}

// All reports whether the file settles a field and everything in it.
func (k *Known) All(field string) bool {
	isSettled := k.Value(field, "") || k.single.Has(dashed(field)) && !k.unknown.Has(dashed(field))
	return isSettled && !k.aroundUnknown.Has(dashed(field))
}

// IsOfPatch reports whether a tool merges the file's part into a configuration of its own.
func (k *Known) IsOfPatch() bool { return k.extent == patch }

// HasArguments reports whether the file gives any component an argument.
func (k *Known) HasArguments() bool {
	return k.hasField(func(field string) bool { return strings.Contains(field, ".extraArgs.") })
}

func (k *Known) hasSettings() bool {
	return k.hasField(func(field string) bool { return field != "" && field != "apiVersion" && field != "kind" })
}

func (k *Known) hasField(matches func(string) bool) bool {
	for written := range k.written {
		if matches(written.field) {
			return true
		}
	}
	return false
}

func (k *Known) has(field, value string) bool {
	_, found := k.written[setting{field, value}]
	return found
}

// locate returns the entry that has the value, or else the key that comes nearest to the field.
func (k *Known) locate(field, value string) location {
	field = dashed(field)
	at, found := k.written[setting{field, strings.ToLower(value)}]
	for ; !found; field = parentOf(field) {
		at, found = k.written[setting{field: field}]
	}
	return at
}

// No field of a configuration lies deeper.
const maxFieldSteps = 8

func (k *Known) add(place kubeadmconfig.Place, at location, depth int) {
	field := dashed(place.Field)
	if elsewhere, ok := place.Value.(located); ok {
		place.Value, at = elsewhere.value, elsewhere.at
		k.note(field, "", at)
	} else if !k.has(field, "") {
		k.note(field, "", at)
	}
	switch value := place.Value.(type) {
	case nil, map[string]any, []any:
	case string:
		k.addText(place, value, at)
	default:
		k.single.Insert(field)
	}
	for child := range place.Children() {
		// A finding may call an entry by its value alone, as it does a name on a Secret.
		value, _ := child.Value.(string)
		if value != "" && !child.IsItem && !place.IsNamedBy(child) {
			k.note(field, value, at.at(child.Key))
		}
		switch {
		case placeholder.InText([]byte(child.Name())):
			k.addPlaceholder(dashed(child.Field), child.Name(), nameAt(child, at))
		case depth <= maxFieldSteps && !place.IsNamedBy(child):
			k.add(child, at.at(child.Key), depth+1)
		}
	}
}

func (k *Known) addText(place kubeadmconfig.Place, value string, at location) {
	field := dashed(place.Field)
	if !place.IsItem {
		k.single.Insert(field)
	}
	if placeholder.In(value) {
		k.addPlaceholder(field, value, at)
	} else if value != "" {
		k.note(field, value, at)
	}

	// A finding on an argument calls it by its name, or by a gate or plugin in its value.
	_, name, isArgument := strings.Cut(field, ".extraArgs.")
	if !isArgument {
		return
	}
	k.note(field, name, at)
	if placeholder.In(value) {
		return
	}
	for item := range strings.SplitSeq(value, ",") {
		name, _, _ := strings.Cut(strings.TrimSpace(item), "=")
		if name != "" {
			k.note(field, name, at)
		}
	}
}

func (k *Known) note(field, value string, at location) {
	k.written[setting{field, strings.ToLower(value)}] = at
}

// nameAt returns where the file has the name of an argument: for an installer's, that is where its value is.
func nameAt(argument kubeadmconfig.Place, list location) location {
	fields, _ := argument.Value.(map[string]any)
	if value, isElsewhere := fields["value"].(located); isElsewhere {
		return value.at
	}
	return list
}

func (k *Known) addPlaceholder(field, value string, at location) {
	k.placeholders.Insert(strings.ToLower(value))
	k.unfilled.Insert(cmp.Or(at.key, field))
	k.forget(field)
}

// forget makes a field unknown.
func (k *Known) forget(field string) {
	k.unknown.Insert(field)
	for field = parentOf(field); field != ""; field = parentOf(field) {
		k.aroundUnknown.Insert(field)
	}
}

func parentOf(field string) string { return field[:max(strings.LastIndex(field, "."), 0)] }

// dashed spells a field as flag parsers spell an argument.
func dashed(field string) string { return strings.ReplaceAll(field, "_", "-") }
