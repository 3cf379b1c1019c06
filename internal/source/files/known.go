package files

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
)

// extent says what an absent field means: in a whole configuration its default, and in a patch nothing.
type extent int

const (
	whole extent = iota
	patch
)

// Known says which parts of an object a file settles, and where. It does not settle a value that holds a placeholder,
// nor what a patch leaves out. Fields are spelt as in findings.
type Known struct {
	extent extent
	// written has each field that the file writes, alone and with each of its values.
	written map[setting]location
	// unknown are the fields that the file does not settle, and aroundUnknown those that contain one.
	unknown, aroundUnknown sets.Set[string]
	placeholders           sets.Set[string]
}

// setting has its value in lower case, as some findings have.
type setting struct{ field, value string }

// located is a value that the file has elsewhere than the object that is judged.
type located struct {
	value string
	at    location
}

func (l located) MarshalJSON() ([]byte, error) { return json.Marshal(l.value) }

func knownIn(fields map[string]any, at location, extent extent) *Known {
	k := &Known{extent, map[setting]location{}, sets.New[string](), sets.New[string](), sets.New[string]()}
	k.add(kubeadmconfig.Place{Value: fields}, at, 0)
	return k
}

// HasPlaceholders reports whether any value or key holds one.
func (k *Known) HasPlaceholders() bool { return k.placeholders.Len() > 0 }

// Value reports whether the file settles that a field has this value, or that it lacks it.
func (k *Known) Value(field, value string) bool {
	field, value = dashed(field), strings.ToLower(value)
	switch {
	case k.placeholders.Has(value), k.extent == patch && !k.has(field, ""):
		return false
	case value != "" && k.has(field, value):
		// One entry of a list is known, whatever the others are.
		return true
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
	value, _ := place.Value.(string)
	elsewhere, isElsewhere := place.Value.(located)
	if isElsewhere {
		value, at = elsewhere.value, elsewhere.at
	}
	if isElsewhere || !k.has(field, "") {
		k.written[setting{field: field}] = at
	}
	if value != "" {
		k.written[setting{field, strings.ToLower(value)}] = at
	}
	if placeholder.In(value) {
		k.addPlaceholder(field, value)
	}
	for child := range place.Children() {
		// A finding may call an entry by its value alone, as it does a name on a Secret.
		if value, _ := child.Value.(string); value != "" {
			k.written[setting{field, strings.ToLower(value)}] = at.at(child.Key)
		}
		switch {
		case placeholder.InText([]byte(child.Name())):
			k.addPlaceholder(dashed(child.Field), child.Name())
		case depth <= maxFieldSteps && !place.IsNamedBy(child):
			k.add(child, at.at(child.Key), depth+1)
		}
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

func parentOf(field string) string { return field[:max(strings.LastIndex(field, "."), 0)] }

// dashed spells a field as flag parsers spell an argument.
func dashed(field string) string { return strings.ReplaceAll(field, "_", "-") }
