package releases

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// A k3s or RKE2 server signs again a certificate that expires within its renewal window.
const (
	RenewalWindow       = 120 * 24 * time.Hour
	FormerRenewalWindow = 90 * 24 * time.Hour
)

// backport lists the first version with a change in each minor that got it by a patch, the oldest first.
// Every later minor has it from the start.
type backport []*version.Version

func firstIn(versions ...string) backport {
	var b backport
	for _, v := range versions {
		b = append(b, version.MustParseSemantic(v))
	}
	return b
}

var (
	longWindow    = firstIn("1.30.13", "1.31.9", "1.32.5", "1.33.1")
	rke2Wildcards = firstIn("1.33.13+rke2r2", "1.34.10", "1.35.7", "1.36.3")
	// Which patches of 1.33 and 1.35 have it is not known.
	k3sWildcards = firstIn("1.34.10", "1.36.3")
)

func (b backport) reached(v *version.Version) bool {
	for _, first := range b {
		if v.Minor() == first.Minor() {
			return v.Patch() > first.Patch() || v.Patch() == first.Patch() && v.BuildMetadata() >= first.BuildMetadata()
		}
	}
	return v.Minor() > b[len(b)-1].Minor()
}

// RenewalWindowOf returns the window of a server with that kubelet version, or the current one if the version does not parse.
func RenewalWindowOf(kubeletVersion string) time.Duration {
	if v, err := version.ParseGeneric(kubeletVersion); err == nil && !longWindow.reached(v) {
		return FormerRenewalWindow
	}
	return RenewalWindow
}

// RecordsWildcards reports whether a server with that kubelet version is known to record a wildcard name.
func RecordsWildcards(kubeletVersion string) bool {
	v, err := version.ParseSemantic(kubeletVersion)
	if err != nil {
		return false
	}
	if strings.HasPrefix(v.BuildMetadata(), "rke2") {
		return rke2Wildcards.reached(v)
	}
	return k3sWildcards.reached(v)
}
