package placeholder

import (
	"bytes"
	"regexp"
	"strings"
)

// tag matches what a template engine acts on, and the markers with which no YAML value may start.
// None reaches past the next opening of its own kind, so a text is read once.
var tag = regexp.MustCompile(strings.Join([]string{
	`\{\{(?:[^{]|\{[^{])*?\}\}`, `\{%[^%]*%\}`, `\{#[^#]*#\}`, `[$%]\{[^{}]*\}`, `<%[^%]*%>`, `@\w+@`, `%[A-Z]\w\w+%`,
}, "|"))

var (
	// firstWord is that of a tag which can be a directive.
	firstWord = regexp.MustCompile(`^(?:\{\{|\{%|%\{|<%)[-+~]?\s*([a-z]+)\b`)
	rubyLoop  = regexp.MustCompile(`^<%.*\bdo\b`)
	// filledIn is a line that a tool replaces with any number of others.
	filledIn = regexp.MustCompile(`(?m)^[ \t]*(?:(?:` + Unknown + `|\$\w+)[ \t]*)+\r?$`)
)

// Unknown stands for a tag in the result of WithoutDirectives. It is a placeholder itself, and plain text in YAML.
const Unknown = "__TEMPLATE__"

// openBranch is the text since a directive that opens a block, or since its else.
type openBranch struct {
	start         int
	isConditional bool
}

// WithoutDirectives returns a template as YAML, with each line where it was. A loop runs once. What is under
// a condition is left out, because it may be meant for another release, unless isWanted asks for it.
func WithoutDirectives(template []byte, isWanted func(branch []byte) bool) []byte {
	var out []byte
	var open []openBranch
	closeBranch := func() {
		last := open[len(open)-1]
		inside := out[last.start:]
		if last.isConditional && !isWanted(inside) {
			out = append(out[:last.start], lineBreaksOf(inside)...)
		}
		open = open[:len(open)-1]
	}

	done := 0
	for _, match := range tag.FindAllIndex(template, -1) {
		out = append(out, template[done:match[0]]...)
		text, role := template[match[0]:match[1]], roleOf(template[match[0]:match[1]])
		if (role == ends || role == otherwise) && len(open) > 0 {
			closeBranch()
		}
		out = append(append(out, Unknown...), lineBreaksOf(text)...)
		if role != ends && role != fillsIn {
			if len(open) == maxDepth {
				return nil
			}
			open = append(open, openBranch{len(out), role != loops})
		}
		done = match[1]
	}
	return filledIn.ReplaceAll(append(out, template[done:]...), nil)
}

// A block is read again by each one around it.
const maxDepth = 20

type role int

const (
	fillsIn role = iota
	tests
	otherwise
	loops
	ends
)

var roles = map[string]role{
	"if": tests, "unless": tests, "with": tests,
	"else": otherwise, "elif": otherwise, "elsif": otherwise,
	"for": loops, "range": loops, "define": loops, "block": loops, "macro": loops,
	"end": ends, "endif": ends, "endwith": ends, "endfor": ends, "endblock": ends, "endmacro": ends,
}

func roleOf(tag []byte) role {
	if rubyLoop.Match(tag) {
		return loops
	}
	if match := firstWord.FindSubmatch(tag); match != nil {
		return roles[string(match[1])]
	}
	return fillsIn
}

func lineBreaksOf(text []byte) []byte {
	return bytes.Repeat([]byte("\n"), bytes.Count(text, []byte("\n")))
}
