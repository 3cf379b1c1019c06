package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	// OverrideAnnotation on a guarded object holds override tokens, separated by commas.
	OverrideAnnotation = "certlatch.io/allow"
	// BypassLabel on the namespace kube-system takes the webhook out of the API server's path.
	BypassLabel = "certlatch.io/bypass"
)

var tokenPattern = regexp.MustCompile(`^[a-z-]+\.[0-9a-f]{8}$`)

// Every denial repeats the object's tokens, so their number must be bounded.
const maxTokens = 256

// OverridesIn returns the tokens in the annotation, and nothing else that was pasted there.
func OverridesIn(annotation string) []string {
	var tokens []string
	for token := range strings.SplitSeq(annotation, ",") {
		token = strings.TrimSpace(token)
		if tokenPattern.MatchString(token) && len(tokens) < maxTokens {
			tokens = append(tokens, strings.Clone(token))
		}
	}
	return tokens
}

// overrideTokens returns the token that allows exactly these findings, and the one that release 0.1.0
// printed for them. Users store tokens, so both are accepted. They are nearly always the same.
func overrideTokens(id string, findings []rule.Finding) (current, former string) {
	var lines, formerLines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%q=%q", f.Field, f.Value))
		formerLines = append(formerLines, fmt.Sprintf("%q=%q", formerField(f.Field), cmp.Or(f.FormerValue, f.Value)))
	}
	return token(id, lines), token(id, formerLines)
}

// formerField redacts the keys in a field's path that release 0.1.0 took for key material.
func formerField(field string) string {
	keys := strings.Split(field, ".")
	for i, key := range keys {
		keys[i] = text.AsFormerlyRead(key)
	}
	return strings.Join(keys, ".")
}

func token(id string, lines []string) string {
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%s.%x", id, sum[:4])
}
