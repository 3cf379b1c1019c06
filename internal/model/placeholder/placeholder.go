// Package placeholder recognises the marks that a template leaves for a tool, or a person, to fill in.
// A file may hold any of them. In what a cluster stores, only ForCloudInit and InArgument see placeholders.
package placeholder

import (
	"regexp"
	"strings"
)

var mark = regexp.MustCompile(strings.Join([]string{
	`\{\{|\{%`,              // Go templates, Helm, Jinja and cloud-init
	`\$[{(\w]`,              // shells, envsubst, Terraform, Flux and kustomize
	`%\{|<%`,                // Terraform's directives, and ERB
	`\{[A-Za-z_]\w*\}`,      // Python and Ruby
	`@\w+@|__[A-Z]\w*__`,    // markers for sed
	`%[A-Z]\w\w+%`,          // the same, and longer than an escape in a URL
	`<[A-Za-z][\w .:/|-]*>`, // <your address>
	`\bENC\[`,               // a value that SOPS encrypted
}, "|"))

// bareName matches a value such as LOAD_BALANCER_DNS:6443. In a whole text such a word proves nothing.
var bareName = regexp.MustCompile(`^(v|https?://)?[A-Z][A-Z0-9]*(_[A-Z0-9]+)+([:/]\w+)?$`)

var comment = regexp.MustCompile(`(?m)(^|[ \t])#.*`)

// In reports whether a single value holds a placeholder.
func In(value string) bool { return mark.MatchString(value) || bareName.MatchString(value) }

// InText reports whether a text, which need not parse, holds a placeholder outside its comments.
func InText(text []byte) bool { return mark.Match(comment.ReplaceAll(text, nil)) }

// ForCloudInit reports whether a stored value was left for cloud-init. Cluster API stores such a SAN as it is.
func ForCloudInit(value string) bool {
	_, rest, opened := strings.Cut(value, "{{")
	return opened && strings.Contains(rest, "}}")
}

// InArgument reports whether a stored argument holds a template, or a variable, which the kubelet expands.
func InArgument(value string) bool {
	return strings.Contains(value, "{{") || strings.Contains(value, "$")
}
