package text

import "strings"

const (
	// Shorter than the last line of any PEM key that holds private bytes.
	minBase64Run = 24
	// Longer than a Git or SHA-1 hash, shorter than a 256-bit key.
	minHexRun = 48
)

func holdsKey(value string) bool {
	start, end := encodedRun(value)
	return start != end || strings.Contains(value, "PRIVATE KEY")
}

// encodedRun finds the first stretch of s that looks like encoded random bytes.
// Where there is none, both results are len(s).
func encodedRun(s string) (start, end int) {
	for start < len(s) {
		var upper, lower, hex int
	run:
		for end = start; end < len(s); end++ {
			switch c := s[end]; {
			case 'A' <= c && c <= 'Z':
				upper++
			case 'a' <= c && c <= 'z':
				lower++
			case ('0' > c || c > '9') && c != '+' && c != '/' && c != '=':
				break run
			}
			if c := s[end] | 0x20; '0' <= c && c <= '9' || 'a' <= c && c <= 'f' {
				hex++
			}
		}
		// Base64 is two fifths capitals. Paths and camelCase names stay under one sixth.
		n := end - start
		if n >= minBase64Run && upper*6 > n && lower > 0 || n >= minHexRun && hex == n {
			return start, end
		}
		start = end + 1
	}
	return len(s), len(s)
}
