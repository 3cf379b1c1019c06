package serving

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestRenewalWindow(t *testing.T) {
	for version, days := range map[string]int{
		"v1.29.15+k3s1": 90, "v1.30.12+k3s1": 90, "v1.30.13+k3s1": 120, "v1.31.8+rke2r1": 90, "v1.31.9+rke2r1": 120,
		"v1.32.4+k3s1": 90, "v1.32.5+k3s1": 120, "v1.33.0+k3s1": 90, "v1.33.1+k3s1": 120, "v1.34.0+k3s1": 120, "": 120,
	} {
		if got := int(longestWindow(facts.NewFacts([]facts.Server{{Version: version}}, fixture.Founded)) / fixture.Day); got != days {
			t.Errorf("%s: got %d days, want %d", version, got, days)
		}
	}
}
