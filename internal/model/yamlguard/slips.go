package yamlguard

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// slips are the mistakes that come from an editor or from pasting. The parser blames another line for them, or names no cause.
var slips = []struct {
	pattern          *regexp.Regexp
	corrected, cause string
}{
	{regexp.MustCompile("(?m)^ *```.*"), "", "it is the fence of a Markdown block; remove it"},
	{regexp.MustCompile(`(?m)^[ -]*\t[ \t]*`), "  ", "it is indented with a tab; use spaces"},
	{regexp.MustCompile(`\x{a0}+`), " ", "it has a no-break space (U+00A0); use a plain space"},
}

// Each try parses the document.
const maxTries = 5

// Slip returns the line and the cause if a fence, a tab or a no-break space breaks a document, and otherwise zero.
// Inside a string they are harmless, so one counts only if the parser says something else without it.
func Slip(document string) (line int, cause string) {
	complaint := func(text string) string { return fmt.Sprint(yaml.Unmarshal([]byte(text), &yaml.Node{})) }
	asItIs := complaint(document)
	if asItIs == fmt.Sprint(nil) {
		return 0, ""
	}
	for _, slip := range slips {
		for _, match := range slip.pattern.FindAllStringIndex(document, maxTries) {
			before, after := document[:match[0]], document[match[1]:]
			if complaint(before+slip.corrected+after) != asItIs {
				return 1 + strings.Count(before, "\n"), slip.cause
			}
		}
	}
	return 0, ""
}
