package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
)

// document is one YAML document or JSON value of a file.
type document struct {
	// json is what kubectl makes of it, and text is how the file has it.
	json, text []byte
	// line is the number of lines before it.
	line int
	// within is the string that holds it, and nil for a document of the file itself.
	within *location
	// These are parsed only when a finding needs its line.
	root    *yaml.Node
	entries map[*yaml.Node]map[string]entry
}

// How far kubectl looks for the brace that starts JSON.
const sniffBytes = 4096

// readDocuments decodes a file with kubectl's own decoder. within is nil unless the text is a string inside a file.
func readDocuments(data []byte, within *location) ([]document, error) {
	written, err := asWritten(data, within)
	if err != nil {
		return nil, err
	}
	var values []json.RawMessage
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), sniffBytes)
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, explain(err, data, written[min(len(values), len(written)-1)])
		}
		values = append(values, value)
	}

	if len(values) != len(written) {
		return jsonStream(data, values), nil
	}
	for i, value := range values {
		written[i].json = value
	}
	return written, nil
}

// asWritten returns the text of each YAML document, which the decoder does not hand out.
func asWritten(data []byte, within *location) ([]document, error) {
	var documents []document
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for line := 0; ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil && !json.Valid(text) {
			err = yamlguard.CheckAliases(string(text))
		}
		if err != nil {
			return nil, explain(err, data, document{line: line, within: within})
		}
		documents = append(documents, document{text: text, line: line, within: within})
		// One more for the separator.
		line += bytes.Count(text, []byte("\n")) + 1
	}
}

// jsonStream makes documents of values that follow one another, as jq prints them.
func jsonStream(data []byte, values []json.RawMessage) []document {
	var documents []document
	line := 0
	for _, value := range values {
		if start := bytes.Index(data, value); start >= 0 {
			line += bytes.Count(data[:start], []byte("\n"))
			data = data[start:]
		}
		documents = append(documents, document{json: value, text: value, line: line})
	}
	return documents
}

var lineNumber = regexp.MustCompile(`line \d+`)

// explain words a decoder's error, with its line counted from the top of the file.
func explain(err error, data []byte, in document) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is not valid JSON: it ends early, as if truncated")
	}
	if syntax, ok := errors.AsType[utilyaml.JSONSyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return fmt.Errorf("it is not valid JSON: line %d: %w", line, syntax.Err)
	}
	line, cause := yamlguard.Slip(string(in.text))
	if line > 0 {
		return fault(fmt.Sprintf("it is not valid YAML: line %d: %s", in.lineInFile(line), cause))
	}
	inFile := func(match string) string {
		n, _ := strconv.Atoi(match[len("line "):])
		return "line " + strconv.Itoa(in.lineInFile(n))
	}
	return errors.New("it is not valid YAML: " + lineNumber.ReplaceAllStringFunc(yamlguard.Cause(err), inFile))
}
