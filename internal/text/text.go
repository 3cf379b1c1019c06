// Package text turns files into text, and makes untrusted values fit to print: no key material, no control characters,
// no unbounded length.
package text

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxValueBytes = 200
	maxListItems  = 5
)

// WithoutKey replaces a value that certainly is key material, so that no summary holds it. Such a value is
// no path, name or address, so no rule misses it. Different values stay different.
func WithoutKey(value string) string {
	mayMatch := len(value) >= longRun || strings.Contains(value, "PRIVATE KEY")
	if !mayMatch || !certainKey.MatchString(value) {
		return value
	}
	return placeholder(value)
}

// AsFormerlyRead returns a value as release 0.1.0 hashed it into an override token, which was after a
// guess at whether it is a key. It must not change.
func AsFormerlyRead(value string) string {
	if !looksLikeKey(value) {
		return value
	}
	return placeholder(value)
}

func placeholder(value string) string {
	sum := sha256.Sum256([]byte(value))
	return fmt.Sprintf("<redacted %x>", sum[:4])
}

// MayBeKey reports whether a value looks like key material. It errs towards yes, so no rule may depend on it.
func MayBeKey(value string) bool { return looksLikeKey(withoutPlainWords(value)) }

// Show returns a value as a message should print it: bare if that is unambiguous, else quoted.
// What may be a key is redacted.
func Show(value string) string {
	if MayBeKey(value) {
		return placeholder(value)
	}
	value = Clip(defuse(withoutUser(value)), maxValueBytes)
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return strconv.QuoteToASCII(value)
	}
	return value
}

// List shows the first few values as "a, b and c".
func List(values []string) string {
	shown := make([]string, 0, maxListItems+1)
	for _, value := range values[:min(len(values), maxListItems)] {
		shown = append(shown, Show(value))
	}
	if more := len(values) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("%d more", more))
	}
	return Join(shown)
}

// Join lists words of our own as "a, b and c".
func Join(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// ByCount picks the words that go with a List of these values.
func ByCount(values []string, one, several string) string {
	if len(values) == 1 {
		return one
	}
	return several
}

// Count is such as "1 finding" or "2 findings".
func Count(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Line is the last filter for a whole sentence, such as a library's error, that may quote input.
func Line(sentence string) string {
	var line strings.Builder
	sentence = withoutUser(sentence)
	line.Grow(len(sentence))
	for searched := withoutPlainWords(sentence); ; {
		start, end := encodedRun(searched)
		line.WriteString(strings.Map(printable, sentence[:start]))
		if start == end {
			return defuse(line.String())
		}
		line.WriteString("<redacted>")
		sentence, searched = sentence[end:], searched[end:]
	}
}

// Printable replaces control characters and redacts nothing, for a name that the user chose, such as a file's.
func Printable(name string) string { return defuse(strings.Map(printable, name)) }

// runnerCommand starts a command to Azure's runner, or the older form of one to GitHub's. Both count anywhere in a line.
var runnerCommand = regexp.MustCompile(`(?i)##((?:vso)?\[)`)

func defuse(s string) string {
	if !strings.Contains(s, "##") {
		return s
	}
	return runnerCommand.ReplaceAllString(s, "## $1")
}

// DefuseJSON escapes a runner's commands, which leaves it the same JSON.
func DefuseJSON(s string) string { return runnerCommand.ReplaceAllString(s, `#\u0023$1`) }

// Clip shortens s to at most limit bytes, on a character boundary.
func Clip(s string, limit int) string {
	const ellipsis = "..."
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

func printable(r rune) rune {
	switch {
	case unicode.IsPrint(r):
		return r
	case unicode.IsSpace(r):
		return ' '
	default:
		return '?'
	}
}
