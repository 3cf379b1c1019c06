package text

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Withheld stands for a value that is not printed.
const Withheld = "(not shown)"

var (
	secretsField = regexp.MustCompile(`(?i)passw|secret|credential|token|api-?key`)
	filesField   = regexp.MustCompile(`(?i)(file|path|dir|config)$`)
	// assignment is a variable with a secret inside a longer value. A feature gate is set to a boolean.
	assignment = regexp.MustCompile(`(?i)(?:passw|secret|credential|token|api_?key)\w*=([^\s,]*)`)
	userPart   = regexp.MustCompile(`(://)\S*@`)
)

// IsSecret goes by where a value stands, and not by how it looks: in extraEnvs, under a name that suggests a secret,
// or in a URL's user part. A file's path, a switch and a duration are none, whatever its field is called.
func IsSecret(field, value string) bool {
	return isSecretsPlace(field, value) || withoutUser(value) != value
}

func isSecretsPlace(field, value string) bool {
	_, notADuration := time.ParseDuration(value)
	isPlain := notADuration == nil || value == "true" || value == "false" || filesField.MatchString(field) && path.IsAbs(value)
	return strings.Contains(field, "extraEnvs") || assignsSecret(value) || secretsField.MatchString(field) && !isPlain
}

func assignsSecret(value string) bool {
	return strings.Contains(value, "=") && slices.ContainsFunc(assignment.FindAllStringSubmatch(value, -1), func(match []string) bool {
		_, err := strconv.ParseBool(match[1])
		return err != nil
	})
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
