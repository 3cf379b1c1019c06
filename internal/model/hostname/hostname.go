// Package hostname compares host names and addresses.
package hostname

import (
	"crypto/x509"
	"net"
	"net/netip"
	"slices"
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

// Covers reports whether a certificate with these names is valid for a host, by its name or by a wildcard for its first label.
func Covers(names []string, host string) bool {
	host = Canonical(host)
	_, parent, _ := strings.Cut(host, ".")
	return slices.ContainsFunc(names, func(name string) bool {
		return Canonical(name) == host || Short(host) != host && Canonical(name) == "*."+parent
	})
}

// In returns the host names and addresses of a certificate.
func In(certificate *x509.Certificate) []string {
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	return names
}

// WithPort adds the API server's usual port to an endpoint that has none, as kubeadm does on upload.
func WithPort(endpoint string) string {
	if _, _, err := net.SplitHostPort(endpoint); err != nil {
		return net.JoinHostPort(strings.Trim(endpoint, "[]"), "6443")
	}
	return endpoint
}
