package serving

import (
	"time"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Servers sign again a certificate that expires within their renewal window.
const (
	renewalWindow       = 120 * 24 * time.Hour
	formerRenewalWindow = 90 * 24 * time.Hour
)

// firstWithLongWindow gives, for each minor that had both windows, the first patch with the longer one.
var firstWithLongWindow = map[uint]uint{30: 13, 31: 9, 32: 5, 33: 1}

// longestWindow is that of the newest server, or the current one where a version is unknown.
func longestWindow(facts rule.Facts) time.Duration {
	for _, server := range facts.Servers() {
		v, err := utilversion.ParseGeneric(server.Version)
		if err != nil || v.Minor() >= 30 && v.Patch() >= firstWithLongWindow[v.Minor()] {
			return renewalWindow
		}
	}
	if len(facts.Servers()) == 0 {
		return renewalWindow
	}
	return formerRenewalWindow
}

func (s *Secret) expiresWithin(window time.Duration, now time.Time) bool {
	return s.certificate.notAfter.Before(now.Add(window))
}

// isRenewal reports whether a write takes the certificate out of either window.
func isRenewal(stored, proposed *Secret, now time.Time) bool {
	leaves := func(window time.Duration) bool {
		return stored.expiresWithin(window, now) && !proposed.expiresWithin(window, now)
	}
	return leaves(renewalWindow) || leaves(formerRenewalWindow)
}
