package files

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Locator returns a function that gives the line in the file that a result on this object is about.
// Where the field is not there, as after its removal, that is the line of the nearest one around it.
func (g Guarded) Locator() func(rules.Result) int {
	document := g.source.in
	root := sync.OnceValue(func() *yaml.Node { return descend(parse(string(document.text)), g.source.path) })
	return func(result rules.Result) int { return document.line + max(lineIn(root(), document.text, g, result), 1) }
}

func lineIn(object *yaml.Node, source []byte, g Guarded, result rules.Result) int {
	embedded := descend(object, []string{"data", kubeadmconfig.Key})
	isAboutTheText := g.Kind == rules.KindConfigMap && result.Field != "immutable"
	if !isAboutTheText || embedded.Kind != yaml.ScalarNode {
		return find(object, result.Field, result.Value).Line
	}

	line, word := 0, ""
	if root := parse(embedded.Value); root.Kind == yaml.MappingNode {
		found := find(root, result.Field, result.Value)
		line, word = found.Line, found.Value
	} else {
		line = result.Line
	}
	return lineInValue(embedded, source, line, word)
}

var firstWord = regexp.MustCompile(`[A-Za-z0-9]+`)

// lineInValue turns a line of a string's value into a line of its source. Quotes, escapes and folding move
// the line breaks but leave the words alone, so it looks for the same occurrence of a word on that line.
func lineInValue(value *yaml.Node, source []byte, line int, hint string) int {
	lines := strings.SplitAfter(value.Value, "\n")
	if line < 1 || line > len(lines) {
		return value.Line
	}
	if value.Style&yaml.LiteralStyle != 0 {
		return value.Line + line
	}
	word := firstWord.FindString(hint + " " + lines[line-1])
	occurrence := 1 + strings.Count(strings.Join(lines[:line-1], ""), word)

	sourceLines := bytes.SplitAfter(source, []byte("\n"))
	for at := value.Line; at <= len(sourceLines) && word != ""; at++ {
		sourceLine := string(sourceLines[at-1])
		if at == value.Line {
			sourceLine = string([]rune(sourceLine)[min(value.Column-1, len([]rune(sourceLine))):])
		}
		// An escaped line break must not lend its n to the next word.
		occurrence -= strings.Count(strings.ReplaceAll(sourceLine, `\n`, " "), word)
		if occurrence <= 0 {
			return at
		}
	}
	return value.Line
}

// parse returns an empty node for a text that is not YAML.
func parse(document string) *yaml.Node {
	var root yaml.Node
	if yaml.Unmarshal([]byte(document), &root) != nil || len(root.Content) == 0 {
		return &yaml.Node{}
	}
	return root.Content[0]
}

// descend follows keys and indexes, and returns an empty node if they lead nowhere.
func descend(node *yaml.Node, path []string) *yaml.Node {
	for _, step := range path {
		next := &yaml.Node{}
		for i, child := range children(node) {
			if node.Kind == yaml.SequenceNode && step == strconv.Itoa(i) || node.Kind == yaml.MappingNode && step == child.name {
				next = child.value
			}
		}
		node = next
	}
	return node
}

// child is an entry of a mapping, or an item of a list, which is named after its own name if it has one.
type child struct {
	name       string
	key, value *yaml.Node
}

func children(node *yaml.Node) []child {
	var found []child
	for i, item := range node.Content {
		if item.Alias != nil {
			item = item.Alias
		}
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			found = append(found, child{node.Content[i-1].Value, node.Content[i-1], item})
		case node.Kind == yaml.SequenceNode && item.Kind == yaml.MappingNode && descend(item, []string{"name"}).Value != "":
			name := descend(item, []string{"name"})
			found = append(found, child{name.Value, name, item})
		case node.Kind == yaml.SequenceNode:
			found = append(found, child{"", item, item})
		}
	}
	return found
}

// find returns the key that comes nearest to a field. Of a repeated one it takes the last, as kubeadm does.
// In a list or among annotations it goes on to the entry that has the value.
func find(node *yaml.Node, field, value string) *yaml.Node {
	nearest := node
	for field != "" {
		var next *child
		var rest string
		for _, c := range children(node) {
			if after, matches := cutName(field, c.name); matches {
				next, rest = &c, after
			}
		}
		if next == nil {
			return nearest
		}
		nearest, node, field = next.key, next.value, rest
	}
	for _, c := range children(node) {
		if c.value.Kind == yaml.ScalarNode && value != "" && strings.EqualFold(c.value.Value, value) {
			return c.key
		}
	}
	return nearest
}

// cutName takes a key off the front of a field, which spells arguments with dashes and has only data for stringData.
func cutName(field, name string) (rest string, matches bool) {
	for _, spelling := range []string{name, strings.ReplaceAll(name, "_", "-"), strings.Replace(name, "stringData", "data", 1)} {
		if rest, found := strings.CutPrefix(field+".", text.Show(spelling)+"."); found {
			return strings.TrimSuffix(rest, "."), true
		}
	}
	return "", false
}
