package serving_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestCertExpiring(t *testing.T) {
	testRule(t, "serving-cert-expiring", []write{
		{name: "31 days", proposed: expiringIn(31 * fixture.Day)},
		{name: "29 days", proposed: expiringIn(29 * fixture.Day), want: rule.Warn, says: "expires on"},
		{name: "expired and static", proposed: static(expiringIn(-fixture.Day)), want: rule.Warn, says: "listener.cattle.io/static=true"},
	})
}
