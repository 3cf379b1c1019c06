// Package pkiname takes the path of a certificate or key apart.
package pkiname

import (
	"path"
	"strings"
)

// The prefixes that kubespray puts before a host's name.
const (
	NodePrefix   = "node-"
	memberPrefix = "member-"
	adminPrefix  = "admin-"
)

// Name is a cleaned path, which is Dir + Stem + Suffix.
type Name struct {
	// Dir ends in a slash, and Suffix is like ".crt" or "-key.pem".
	Dir, Stem, Suffix string
	// Prefix + Host is the Stem of a file that follows kubespray's naming. Otherwise both are empty.
	Prefix, Host string
}

// Parse splits a path.
func Parse(file string) Name {
	dir, base := path.Split(path.Clean(file))
	stem := base
	if ext := path.Ext(base); ext == ".pem" || ext == ".crt" || ext == ".key" {
		stem = strings.TrimSuffix(base, ext)
	}
	stem = strings.TrimSuffix(stem, "-key")

	name := Name{Dir: dir, Stem: stem, Suffix: base[len(stem):]}
	for _, prefix := range []string{NodePrefix, memberPrefix, adminPrefix} {
		if host, found := strings.CutPrefix(stem, prefix); found && host != "" {
			name.Prefix, name.Host = prefix, host
		}
	}
	return name
}

// IsKey reports whether the name is that of a private key.
func (n Name) IsKey() bool { return strings.Contains(n.Suffix, "key") }

// WithStem returns the path of the same kind of file, in the same directory, under another stem.
func (n Name) WithStem(stem string) string { return n.Dir + stem + n.Suffix }
