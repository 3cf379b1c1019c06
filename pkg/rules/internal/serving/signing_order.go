package serving

import (
	"cmp"
	"time"
)

const (
	day = 24 * time.Hour
	// Newer libraries start a certificate this long before they sign it, and count its lifetime from there.
	backdating = time.Hour
)

// signingOrder is negative if a was signed before b, positive if after, and zero if their dates do not tell.
// Older libraries start a certificate with its CA, and count its lifetime from the moment of signing.
func signingOrder(a, b *certificate, now time.Time) int {
	isBackdated := func(c *certificate) bool { return c.notAfter.Sub(c.notBefore)%day == 0 }
	end := func(c *certificate) time.Time {
		if isBackdated(c) {
			return c.notAfter.Add(backdating)
		}
		return c.notAfter
	}
	switch apart := end(a).Sub(end(b)); {
	case isBackdated(a) && a.startsWithCA, isBackdated(b) && b.startsWithCA:
		// The CA was too young to backdate from.
		return 0
	case isBackdated(a) && isBackdated(b):
		return a.notBefore.Compare(b.notBefore)
	case apart.Abs() < day/2:
		return cmp.Compare(apart, 0)
	case apart < 0 && (end(a).Sub(now)-end(a).Sub(now).Round(day)).Abs() > clockTolerance:
		// It would end on a whole day from now if it had just been signed, with a shorter lifetime.
		return -1
	}
	return 0
}
