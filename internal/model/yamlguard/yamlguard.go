// Package yamlguard covers two hazards of decoding untrusted YAML: aliases that expand without
// bound, and errors that quote the input.
package yamlguard

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/certlatch/certlatch/internal/text"
)

// maxExpansion is how much aliases may add, in bytes of text with one more for each value.
// The parser's own limit admits about a million values.
const maxExpansion = 100_000

// CheckAliases refuses a document whose aliases expand too far. Other faults are left to the decoder.
func CheckAliases(document string) error {
	if !strings.Contains(document, "&") || !strings.Contains(document, "*") {
		return nil
	}
	var root yaml.Node
	err := yaml.Unmarshal([]byte(document), &root)
	if err == nil && expand(&root, false, maxExpansion) < 0 {
		return fmt.Errorf("its aliases expand by more than %d kB", maxExpansion/1000)
	}
	return nil
}

// CheckSingle is CheckAliases, and also refuses a Slip, and a second document, which decoders drop in silence.
func CheckSingle(document string) error {
	decoder, count := yaml.NewDecoder(strings.NewReader(document)), 0
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); err != nil {
			break
		}
		if len(node.Content) > 0 && node.Content[0].Tag != "!!null" {
			count++
		}
	}
	if count > 1 {
		return fmt.Errorf("it holds %d YAML documents, but must be one", count)
	}
	if line, cause := Slip(document); line > 0 {
		return fmt.Errorf("not valid YAML: line %d: %s", line, cause)
	}
	return CheckAliases(document)
}

// expand returns what is left of the budget after the aliases under node.
func expand(node *yaml.Node, aliased bool, budget int) int {
	if aliased {
		budget -= 1 + len(node.Value)
	}
	if node.Alias != nil && budget >= 0 {
		return expand(node.Alias, true, budget)
	}
	for i := 0; i < len(node.Content) && budget >= 0; i++ {
		budget = expand(node.Content[i], aliased, budget)
	}
	return budget
}

// Cause returns a YAML error as one short line that is safe to print.
func Cause(err error) string {
	cause := err.Error()
	if _, after, found := strings.Cut(cause, "yaml: "); found {
		cause = after
	}
	// These forms go on to quote a value.
	for _, opening := range []string{"`", "invalid map key", "unsupported map key", "document separator"} {
		if i := strings.Index(cause, opening); i >= 0 {
			cause = strings.TrimSuffix(cause[:i+len(opening)], " `")
		}
	}
	return text.Clip(text.Line(cause), 160)
}
