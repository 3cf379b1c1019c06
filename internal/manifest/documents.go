package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/yamlguard"
)

// document is one YAML document or JSON value of a file.
type document struct {
	text []byte
	// line is the number of lines before it.
	line   int
	isJSON bool
}

// split divides a file into its documents.
func split(data []byte) ([]document, error) {
	var documents []document
	line := 0
	for _, text := range splitBefore(data, isSeparator) {
		values, err := splitJSON(text, line)
		if err != nil {
			return nil, err
		}
		documents = append(documents, values...)
		line += bytes.Count(text, []byte("\n"))
	}
	return documents, nil
}

func isSeparator(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("---"))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}

// splitBefore cuts data in front of each line that starts a part. A YAML directive stays with what follows it.
func splitBefore(data []byte, starts func(line []byte) bool) [][]byte {
	var parts [][]byte
	begin, at, afterDirective := 0, 0, false
	for line := range bytes.Lines(data) {
		if at > begin && starts(line) && !afterDirective {
			parts, begin = append(parts, data[begin:at]), at
		}
		at, afterDirective = at+len(line), line[0] == '%'
	}
	return append(parts, data[begin:])
}

// splitJSON separates values that follow one another, as jq prints them. YAML comes back whole.
func splitJSON(text []byte, line int) ([]document, error) {
	if start := bytes.TrimLeft(text, "{[ \t\n"); !bytes.HasPrefix(start, []byte(`"`)) || !isBracket(bytes.TrimSpace(text)[0]) {
		return []document{{text: text, line: line}}, nil
	}
	var documents []document
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		err := decoder.Decode(&value)
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case err == nil:
			documents = append(documents, document{text: value, line: line, isJSON: true})
		case errors.Is(err, io.EOF):
			return documents, nil
		case isSyntax:
			line += 1 + bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n"))
			return nil, fmt.Errorf("it is not valid JSON: line %d: %w", line, err)
		default:
			return nil, errors.New("it is not valid JSON: it ends early, as if truncated")
		}
	}
}

func isBracket(c byte) bool { return c == '{' || c == '[' }

var lineNumber = regexp.MustCompile(`line \d+`)

// toJSON converts the document. It keeps the last of a repeated key, as kubectl does.
func (d document) toJSON() ([]byte, error) {
	if d.isJSON {
		return d.text, nil
	}
	if converted, ok := listToJSON(d.text); ok {
		return converted, nil
	}
	converted, err := yamlToJSON(d.text)
	if err == nil {
		return converted, nil
	}
	inFile := func(match string) string {
		n, _ := strconv.Atoi(match[len("line "):])
		return "line " + strconv.Itoa(d.line+n)
	}
	return nil, errors.New("it is not valid YAML: " + lineNumber.ReplaceAllStringFunc(yamlguard.Cause(err), inFile))
}

func yamlToJSON(text []byte) ([]byte, error) {
	if err := yamlguard.CheckAliases(string(text)); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

// listToJSON converts a List as kubectl prints it one item at a time, because the YAML parser needs
// some 30 times its input in memory. For any other text it returns false.
func listToJSON(text []byte) ([]byte, bool) {
	const key = "\nitems:\n"
	i := bytes.Index(text, []byte(key+"- "))
	if i < 0 {
		return nil, false
	}
	parts := splitBefore(text[i+len(key):], func(line []byte) bool { return line[0] > ' ' && line[0] != '#' })

	items, rest := []byte(`{"items":[`), bytes.Clone(text[:i+1])
	for n, part := range parts {
		if !bytes.HasPrefix(part, []byte("- ")) {
			rest = append(rest, bytes.Join(parts[n:], nil)...)
			break
		}
		item, err := yamlToJSON(part)
		if err != nil {
			return nil, false
		}
		items = append(append(items, item[1:len(item)-1]...), ',')
	}
	others, err := yamlToJSON(rest)
	if err != nil || !bytes.HasPrefix(others, []byte(`{"`)) {
		return nil, false
	}
	return append(append(items[:len(items)-1], "],"...), others[1:]...), true
}
