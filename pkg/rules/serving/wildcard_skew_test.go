package serving

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestWildcardSkew(t *testing.T) {
	testRule(t, wildcardSkew, []write{
		{name: "one version", proposed: signed(wildcard)},
		{name: "no wildcard", proposed: signed(), env: mixed},
		{name: "both", proposed: signed(wildcard), env: mixed, want: rule.Warn, says: "master01 on v1.33.13+rke2r1"},
	})
}
