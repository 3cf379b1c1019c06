// Package flags reads a command line: a static pod's, or the one that a k3s or RKE2 server shows on its Node.
package flags

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Flags has each flag's values, in order. Names have no leading dashes.
type Flags map[string][]string

// bare is the value of a flag that has none.
const bare = "true"

// Parse reads --name=value, --name value, and a bare --name, which means true. One dash does as well as two.
func Parse(words []string) Flags {
	flags := Flags{}
	isValue := func(i int) bool { return i < len(words) && !strings.HasPrefix(words[i], "-") }
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case joined:
		case isValue(i + 1):
			i++
			value = words[i]
		case strings.HasSuffix(name, "-arg") && i+1 < len(words):
			// The value of k3s's --kube-apiserver-arg is a flag itself. On the Node, k3s splits that at its = too.
			i++
			value = words[i]
			if !strings.Contains(value, "=") && isValue(i+1) {
				i++
				value += "=" + words[i]
			}
		default:
			value = bare
		}
		flags[name] = append(flags[name], text.WithoutKey(value))
	}
	return flags
}

// Last returns the value that counts for a flag that takes one, or "".
func (f Flags) Last(name string) string {
	if values := f[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// List returns the items of a flag that may be repeated, or hold a list with commas.
func (f Flags) List(name string) []string {
	items := strings.FieldsFunc(strings.Join(f[name], ","), func(r rune) bool { return r == ',' || r == ' ' })
	return slices.DeleteFunc(items, func(item string) bool { return item == bare })
}

// IsOn reads a boolean flag. If the word after it is not a boolean, the flag has no value and is on.
func (f Flags) IsOn(name string) bool {
	on, err := strconv.ParseBool(f.Last(name))
	return on || err != nil && f[name] != nil
}

// Dashed replaces each _ in a name with -, as Kubernetes' components do. k3s does not.
func (f Flags) Dashed() Flags {
	dashed := Flags{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		spelt := strings.ReplaceAll(name, "_", "-")
		dashed[spelt] = append(dashed[spelt], f[name]...)
	}
	return dashed
}
