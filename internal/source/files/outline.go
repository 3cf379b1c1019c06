package files

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// outline has the position of each field of an object, and of each entry of a list or a mapping by its value.
type outline map[setting]position

func outlineOf(node *yaml.Node) outline {
	o := outline{{}: positionOf(node)}
	o.add("", node, 0)
	return o
}

func (o outline) add(field string, node *yaml.Node, depth int) {
	if depth > maxFieldSteps {
		return
	}
	for _, entry := range entriesOf(node) {
		if entry.value.Kind == yaml.ScalarNode && entry.value.Value != "" {
			o[setting{field, strings.ToLower(entry.value.Value)}] = entry.start
		}
		if entry.name != "" {
			// Findings have only data for stringData.
			child := dashed(childOf(field, strings.Replace(entry.name, "stringData", "data", 1)))
			o[setting{field: child}] = entry.start
			o.add(child, entry.value, depth+1)
		}
	}
}

// find returns the entry that has the value, or else the key that comes nearest to the field.
func (o outline) find(field, value string) position {
	field = dashed(field)
	at, found := o[setting{field, strings.ToLower(value)}]
	for ; !found; field = parentOf(field) {
		at, found = o[setting{field: field}]
	}
	return at
}

// entry is an entry of a mapping, or an item of a list, which goes by its own name if it has one.
type entry struct {
	name  string
	start position
	value *yaml.Node
}

func entriesOf(node *yaml.Node) []entry {
	var entries []entry
	for i, item := range node.Content {
		value := resolve(item)
		switch name := childAt(value, "name"); {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			entries = append(entries, entry{node.Content[i-1].Value, positionOf(node.Content[i-1]), value})
		case node.Kind == yaml.SequenceNode && name.Value != "":
			entries = append(entries, entry{name.Value, positionOf(name), value})
		case node.Kind == yaml.SequenceNode:
			entries = append(entries, entry{"", positionOf(item), value})
		}
	}
	return entries
}
