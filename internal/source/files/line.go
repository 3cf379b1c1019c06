package files

import (
	"strconv"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Locator returns a function that gives the line in the file that a result on this object is about.
// Where the field is not there, as after its removal, that is the line of the nearest one around it.
func (g Guarded) Locator() func(rules.Result) int {
	// One object can have thousands of findings, so the work is done once, and only if there is one.
	locator := sync.OnceValue(g.locator)
	return func(result rules.Result) int { return locator()(result) }
}

func (g Guarded) locator() func(rules.Result) int {
	object, inFile := outlineOf(g.source.node()), g.source.in.lines()
	inObject := func(result rules.Result) int { return inFile(object.find(result.Field, result.Value)) }

	text := g.source.at("data", kubeadmconfig.Key)
	if text.node().Kind != yaml.ScalarNode {
		return inObject
	}
	embedded := &document{text: []byte(text.node().Value), within: &text}
	root := location{in: embedded}.node()
	configuration, inText := outlineOf(root), embedded.lines()
	return func(result rules.Result) int {
		switch {
		case result.Field == "immutable":
			return inObject(result)
		case root.Kind != yaml.MappingNode:
			return inText(position{result.Line, 1})
		}
		return inText(configuration.find(result.Field, result.Value))
	}
}

// position counts from 1, as the parser does. Zero is no position.
type position struct{ line, column int }

func positionOf(node *yaml.Node) position { return position{node.Line, node.Column} }

// lines returns a function that turns a position in the document into a line of the file.
func (d *document) lines() func(position) int {
	if d.within == nil {
		return func(at position) int { return d.line + max(at.line, 1) }
	}
	inSource, inFile := sourceLines(d.within.node(), d.within.in.text), d.within.in.lines()
	return func(at position) int {
		return inFile(position{inSource(position{d.line + at.line, at.column}), 1})
	}
}

// node returns an empty node if the text is not YAML, or the path leads nowhere.
func (l location) node() *yaml.Node {
	if l.in.root == nil {
		l.in.root = parse(l.in.text)
	}
	node := l.in.root
	for _, step := range l.path {
		node = childAt(node, step)
	}
	return node
}

func parse(text []byte) *yaml.Node {
	var root yaml.Node
	if yamlguard.CheckAliases(string(text)) != nil || yaml.Unmarshal(text, &root) != nil || len(root.Content) == 0 {
		return &yaml.Node{}
	}
	return root.Content[0]
}

// childAt takes the last of a repeated key, as kubectl and kubeadm do.
func childAt(node *yaml.Node, step string) *yaml.Node {
	if i, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && i < len(node.Content) {
		return resolve(node.Content[i])
	}
	for i := len(node.Content) - 2; i >= 0 && node.Kind == yaml.MappingNode; i -= 2 {
		if node.Content[i].Value == step {
			return resolve(node.Content[i+1])
		}
	}
	return &yaml.Node{}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
