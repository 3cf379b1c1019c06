package kubeadmconfig

import (
	"iter"
	"strconv"

	"github.com/certlatch/certlatch/internal/text"
)

// Place is a value in a decoded document, and the field by which a finding calls it.
type Place struct {
	Field string
	Value any
	// Key is its key in a mapping, or with IsItem its index in a list.
	Key    string
	IsItem bool
}

// Children returns what a mapping or a list holds, and nothing for any other value. An item of a list goes by
// its name, and so does the value in it, so that an argument has one field in every API version.
func (p Place) Children() iter.Seq[Place] {
	return func(yield func(Place) bool) {
		more := true
		switch value := p.Value.(type) {
		case []any:
			for i, item := range value {
				child := Place{p.Field, item, strconv.Itoa(i), true}
				if name := child.Name(); name != "" {
					child.Field = join(p.Field, name)
				}
				more = more && yield(child)
			}
		case map[any]any:
			for key, child := range value {
				more = more && yield(p.entry(scalar(key), child))
			}
		case map[string]any:
			for key, child := range value {
				more = more && yield(p.entry(key, child))
			}
		}
	}
}

func (p Place) entry(key string, value any) Place {
	if p.IsItem && key == "value" {
		return Place{Field: p.Field, Value: value, Key: key}
	}
	return Place{Field: join(p.Field, key), Value: value, Key: key}
}

// Name is the key, or the name that an item of a list gives itself.
func (p Place) Name() string {
	if !p.IsItem {
		return p.Key
	}
	if fields, ok := p.Value.(map[string]any); ok {
		name, _ := fields["name"].(string)
		return text.WithoutKey(name)
	}
	return asMapping(p.Value).str("name")
}

// IsNamedBy reports whether a child is the name that is already part of this item's field.
func (p Place) IsNamedBy(child Place) bool { return p.IsItem && child.Key == "name" && p.Name() != "" }

func join(parent, key string) string {
	if parent == "" {
		return text.Show(key)
	}
	return parent + "." + text.Show(key)
}
