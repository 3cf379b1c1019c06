package serving

import (
	"cmp"
	"time"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// longestWindow is that of the newest server, or the current one where no server is known.
func longestWindow(known facts.Facts) time.Duration {
	var longest time.Duration
	for _, server := range known.Servers() {
		longest = max(longest, releases.RenewalWindowOf(server.Version))
	}
	return cmp.Or(longest, releases.RenewalWindow)
}

func (s *Secret) expiresWithin(window time.Duration, now time.Time) bool {
	return s.certificate.notAfter.Before(now.Add(window))
}

// isRenewal reports whether a write takes the certificate out of either window.
func isRenewal(stored, proposed *Secret, now time.Time) bool {
	leaves := func(window time.Duration) bool {
		return stored.expiresWithin(window, now) && !proposed.expiresWithin(window, now)
	}
	return leaves(releases.RenewalWindow) || leaves(releases.FormerRenewalWindow)
}
