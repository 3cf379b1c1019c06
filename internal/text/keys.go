package text

import (
	"regexp"
	"strings"
)

const (
	// Shorter than any line of a PEM key that holds private bytes.
	minBase64Run = 24
	// A whole line of PEM.
	longRun = 64
	// Longer than a Git or SHA-1 hash, shorter than a 256-bit key.
	minHexRun = 48
)

// certainKey matches a PEM label, the same in base64, and a whole first line of a key: a DER sequence in base64.
var certainKey = regexp.MustCompile(`PRIVATE KEY|LS0tLS1CRUdJTi|M(?:II|IG|IH|Hc|HQ|C4)[A-Za-z0-9+/]{61}`)

// plainPath matches an absolute path whose words are all too short to be part of a key.
var plainPath = regexp.MustCompile(`(?:^|[\s"'=,(])/[A-Za-z][a-z]{2,}[0-9]*/(?:[A-Za-z0-9]{0,20}[-_./])*[A-Za-z0-9]{0,20}(?:$|[\s"',;:)])`)

// plainName matches a word of letters alone, such as a feature gate.
var plainName = regexp.MustCompile(`(?:^|[^A-Za-z0-9+/])[A-Za-z]{24,60}(?:$|[^A-Za-z0-9+/])`)

// withoutPlainWords blanks the paths and names in which mixed case is no sign of a key. It keeps the length.
func withoutPlainWords(s string) string {
	if start, end := encodedRun(s); start == end {
		return s
	}
	s = plainPath.ReplaceAllStringFunc(s, func(path string) string {
		start, end := encodedRun(path)
		return blankIf(end-start < longRun, path)
	})
	return plainName.ReplaceAllStringFunc(s, func(name string) string {
		// Half of the letters in base64 are capitals.
		capitals := len(name) - len(strings.Map(dropCapital, name))
		return blankIf(capitals*3 < len(name), name)
	})
}

func dropCapital(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return -1
	}
	return r
}

func blankIf(condition bool, s string) string {
	if condition {
		return strings.Repeat(" ", len(s))
	}
	return s
}

func looksLikeKey(value string) bool {
	start, end := encodedRun(value)
	return start != end || strings.Contains(value, "PRIVATE KEY")
}

// encodedRun finds the first stretch of s that looks like encoded random bytes.
// Where there is none, both results are len(s).
func encodedRun(s string) (start, end int) {
	for ; start+minBase64Run <= len(s); start = end + 1 {
		end = start
		for end < len(s) && classOf(s[end]) != other {
			end++
		}
		if run := s[start:end]; len(run) >= minBase64Run && (looksRandom(run) || len(run) >= minHexRun && isHex(run)) {
			return start, end
		}
	}
	return len(s), len(s)
}

// looksRandom tells base64 from paths and camelCase names. Base64 changes between capitals, small letters
// and digits at three characters in five, and two in five are capitals. In a long run, either sign will do.
func looksRandom(run string) bool {
	changes, capitals := 0, 0
	for i := 1; i < len(run); i++ {
		before, now := classOf(run[i-1]), classOf(run[i])
		startsWord := before == upper && now == lower && (i == 1 || classOf(run[i-2]) == symbol)
		if before != now && before != symbol && now != symbol && !startsWord {
			changes++
		}
		if now == upper {
			capitals++
		}
	}
	return capitals > 0 && changes*7 > len(run)*2 || len(run) >= longRun && capitals*6 > len(run)
}

func isHex(run string) bool { return strings.Trim(run, "0123456789abcdefABCDEF") == "" }

type class int

const (
	other class = iota
	upper
	lower
	digit
	symbol
)

func classOf(c byte) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	case c == '+' || c == '/' || c == '=':
		return symbol
	}
	return other
}
