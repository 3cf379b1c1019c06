package files

import (
	"cmp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/pkg/rules"
)

// LineOf returns the line in the file that a result on this object is about.
// Where the field is not there, as after its removal, that is the line of the nearest one around it.
func (g Guarded) LineOf(result rules.Result) int {
	at := g.locate(result)
	if result.Line > 0 {
		return at.in.lineInFile(result.Line)
	}
	return at.line()
}

// KeyOf returns the key under which the file has what a result is about. For an installer's settings,
// that is not the result's field.
func (g Guarded) KeyOf(result rules.Result) string { return cmp.Or(g.locate(result).key, result.Field) }

func (g Guarded) locate(result rules.Result) location {
	if result.Field == "immutable" {
		return g.source.at("immutable")
	}
	if g.HasOption(result.Field) {
		return g.locateOption(result.Field, result.Value)
	}
	return g.Known.locate(result.Field, result.Value)
}

// line is counted from the top of the file.
func (l location) line() int { return l.in.lineInFile(l.entry().line) }

// lineInFile turns a line of the document into one of the file.
func (d *document) lineInFile(line int) int {
	line = d.line + max(line, 1)
	if d.within == nil {
		return line
	}
	holder := d.within.entry().value
	// Quotes and folding move the line breaks, so there the string's first line has to do.
	if holder.Style&yaml.LiteralStyle == 0 {
		line = 0
	}
	return d.within.in.lineInFile(holder.Line + line)
}

// entry is a value, and the line on which its key or item starts.
type entry struct {
	line  int
	value *yaml.Node
}

// entry follows the path as far as it leads.
func (l location) entry() entry {
	d := l.in
	if d.entries == nil {
		d.root, d.entries = parse(d.text), map[*yaml.Node]map[string]entry{}
	}
	here := entry{d.root.Line, d.root}
	for _, step := range l.path {
		// One mapping can have thousands of findings.
		if d.entries[here.value] == nil {
			d.entries[here.value] = entriesOf(here.value)
		}
		next, found := d.entries[here.value][step]
		if !found {
			break
		}
		here = next
	}
	return here
}

// parse returns an empty node if the text is not YAML.
func parse(text []byte) *yaml.Node {
	var root yaml.Node
	if yamlguard.CheckAliases(string(text)) != nil {
		return &yaml.Node{}
	}
	err := yaml.Unmarshal(text, &root)
	if err != nil || len(root.Content) == 0 {
		return &yaml.Node{}
	}
	return root.Content[0]
}

// entriesOf takes the last of a repeated key, as kubectl and kubeadm do.
func entriesOf(node *yaml.Node) map[string]entry {
	entries := map[string]entry{}
	for i, item := range node.Content {
		value := cmp.Or(item.Alias, item)
		if node.Kind == yaml.SequenceNode {
			entries[strconv.Itoa(i)] = entry{item.Line, value}
		} else if i%2 == 1 {
			key := node.Content[i-1]
			entries[key.Value] = entry{key.Line, value}
		}
	}
	return entries
}
