package text

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Withheld stands for a value that is not printed.
const Withheld = "(not shown)"

var (
	secretsField = regexp.MustCompile(`(?i)passw|secret|credential|token($|[^-_a-z])|(^|[-_.])(api-?key|pin)$`)
	userPart     = regexp.MustCompile(`(://)[^/?#\s]*@`)
)

// IsSecret goes by where a value stands, and not by how it looks: in extraEnvs, under a name that suggests a secret,
// or in a URL's user part. A file's path is none, whatever its field is called.
func IsSecret(field, value string) bool {
	return isSecretsPlace(field, value) || withoutUser(value) != value
}

func isSecretsPlace(field, value string) bool {
	return strings.Contains(field, "extraEnvs") || secretsField.MatchString(field) && !path.IsAbs(value) && value != "true" && value != "false"
}

// At returns a field's values as a message should print them.
func At(field string, values ...string) string {
	if slices.ContainsFunc(values, func(value string) bool { return isSecretsPlace(field, value) }) {
		return Withheld
	}
	return List(values)
}

func withoutUser(s string) string {
	if !strings.Contains(s, "@") {
		return s
	}
	return userPart.ReplaceAllString(s, "${1}***@")
}
