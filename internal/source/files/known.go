package files

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/text"
)

// extent says what an absent field means: in a whole configuration its default, and in a patch nothing.
type extent int

const (
	whole extent = iota
	patch
)

// Known says which parts of an object a file settles. It does not settle a value that holds a placeholder,
// nor what a patch leaves out. Fields are spelt as in findings.
type Known struct {
	extent extent
	// present has every field that the file writes, and unknown those that it does not settle.
	present, unknown sets.Set[string]
	// aroundUnknown has the fields that contain an unknown one.
	aroundUnknown sets.Set[string]
	literals      sets.Set[setting]
	placeholders  sets.Set[string]
}

type setting struct{ field, value string }

func knownIn(fields map[string]any, extent extent) *Known {
	k := &Known{extent, sets.New[string](), sets.New[string](), sets.New[string](), sets.New[setting](), sets.New[string]()}
	k.add("", fields, 0)
	return k
}

// HasPlaceholders reports whether any value or key holds one.
func (k *Known) HasPlaceholders() bool { return k.placeholders.Len() > 0 }

// Value reports whether the file settles that a field has this value, or that it lacks it.
func (k *Known) Value(field, value string) bool {
	field = dashed(field)
	switch {
	case k.literals.Has(setting{field, value}):
		// One entry of a list is known, whatever the others are.
		return true
	case k.placeholders.Has(strings.ToLower(value)), k.extent == patch && !k.present.Has(field):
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
	return k.Value(field, "") && !k.aroundUnknown.Has(dashed(field))
}

// No field of a configuration lies deeper.
const maxFieldSteps = 8

func (k *Known) add(field string, value any, depth int) {
	k.present.Insert(field)
	if depth > maxFieldSteps {
		return
	}
	switch value := value.(type) {
	case string:
		if placeholder.In(value) {
			k.addPlaceholder(field, value)
		} else {
			k.literals.Insert(setting{field, value})
		}
	case map[string]any:
		for key, child := range value {
			k.addEntry(field, key, child, depth)
		}
	case []any:
		for _, item := range value {
			// An item goes by its name, so that a list of arguments reads like a map of them.
			entry, _ := item.(map[string]any)
			if name, _ := entry["name"].(string); name != "" {
				k.addEntry(field, name, entry, depth)
			} else {
				k.add(field, item, depth+1)
			}
		}
	}
}

func (k *Known) addEntry(parent, key string, value any, depth int) {
	field := dashed(childOf(parent, key))
	switch {
	case placeholder.InText([]byte(key)):
		k.addPlaceholder(field, key)
	case key == "value" && parent != "":
		k.add(parent, value, depth+1)
	case key != "name":
		k.add(field, value, depth+1)
	}
}

func (k *Known) addPlaceholder(field, value string) {
	k.placeholders.Insert(strings.ToLower(value))
	k.forget(field)
}

// forget makes a field unknown.
func (k *Known) forget(field string) {
	k.unknown.Insert(field)
	for field = parentOf(field); field != ""; field = parentOf(field) {
		k.aroundUnknown.Insert(field)
	}
}

func childOf(parent, key string) string {
	if parent == "" {
		return text.Show(key)
	}
	return parent + "." + text.Show(key)
}

func parentOf(field string) string { return field[:max(strings.LastIndex(field, "."), 0)] }

// dashed spells a field as flag parsers spell an argument.
func dashed(field string) string { return strings.ReplaceAll(field, "_", "-") }
