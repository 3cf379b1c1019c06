package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestSANUnsigned(t *testing.T) {
	testRule(t, "serving-san-unsigned", []write{
		{name: "listed only", proposed: listing(signed(), "a"), want: rule.Warn, says: "--tls-san"},
		{name: "under a wildcard", proposed: listing(signed(wildcard), "A.apps.example.com")},
		{name: "invalid, which has its own rule", proposed: listing(signed(), "a b")},
	})
}
