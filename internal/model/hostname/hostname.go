// Package hostname compares host names and addresses.
package hostname

import (
	"net"
	"net/netip"
	"strings"
)

// Canonical returns the one spelling of a host: a name in lower case, an address in its shortest form.
func Canonical(host string) string {
	if strings.Contains(host, ":") {
		if address, err := netip.ParseAddr(host); err == nil {
			return address.Unmap().String()
		}
	}
	return strings.ToLower(host)
}

// Short returns the first label of a name, and an address whole.
func Short(host string) string {
	if net.ParseIP(host) != nil {
		return host
	}
	label, _, _ := strings.Cut(host, ".")
	return label
}

// Of returns the host in a URL, in host:port, or in a bare host.
func Of(endpoint string) string {
	if _, rest, found := strings.Cut(endpoint, "://"); found {
		endpoint = rest
	}
	endpoint, _, _ = strings.Cut(strings.TrimSpace(endpoint), "/")
	if host, _, err := net.SplitHostPort(endpoint); err == nil {
		return host
	}
	return strings.Trim(endpoint, "[]")
}

// IsLocal reports whether a host means "this machine" wherever it is used.
func IsLocal(host string) bool {
	address := net.ParseIP(host)
	return address.IsLoopback() || address.IsUnspecified() || strings.EqualFold(host, "localhost")
}
