package files

import (
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// sourceLines returns a function that turns a position in a string's value into a line of its source. Quotes, escapes
// and folding move the line breaks but leave the letters alone, so the nth letter of one is the nth of the other.
func sourceLines(value *yaml.Node, source []byte) func(position) int {
	if value.Style&yaml.LiteralStyle != 0 {
		return func(at position) int { return value.Line + at.line }
	}
	lineOfLetter := linesOfLetters(value, string(source))
	lettersBefore, letters := map[position]int{}, 0
	for line, text := range strings.Split(value.Value, "\n") {
		for column, r := range []rune(text) {
			lettersBefore[position{line + 1, column + 1}] = letters
			if isLetter(r) {
				letters++
			}
		}
	}
	return func(at position) int {
		if n, found := lettersBefore[at]; found && n < len(lineOfLetter) {
			return lineOfLetter[n]
		}
		return value.Line
	}
}

var escape = regexp.MustCompile(`\\(x..|u....|U........|.)`)

// linesOfLetters returns the line of each letter in the source, from where the value starts.
func linesOfLetters(value *yaml.Node, source string) []int {
	var lines []int
	line := 0
	for text := range strings.Lines(source) {
		switch line++; {
		case line < value.Line:
			continue
		case len(lines) >= len(value.Value):
			return lines
		case line == value.Line:
			runes := []rune(text)
			text = string(runes[min(value.Column-1, len(runes)):])
		}
		if value.Style&yaml.DoubleQuotedStyle != 0 {
			text = escape.ReplaceAllString(text, "")
		}
		for _, r := range text {
			if isLetter(r) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// isLetter takes digits too, and leaves out what a writer may escape.
func isLetter(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
