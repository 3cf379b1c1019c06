package kubeadm

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigUnreadable(t *testing.T) {
	testRule(t, configUnreadable, []edit{
		{name: "readable", proposed: founders},
		{name: "unquoted", proposed: local + "apiServer: {extraArgs: {v: 2}}", want: rule.Deny, says: "the number 2 where kubeadm needs a string. Put it in quotes."},
		{name: "newer", proposed: replace(founders, "v1beta3", "v1beta5"), want: rule.Warn, says: "newer than this certlatch"},
	})
}
