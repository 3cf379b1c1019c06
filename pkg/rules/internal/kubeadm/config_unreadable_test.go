package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestConfigUnreadable(t *testing.T) {
	testRule(t, "config-unreadable", []edit{
		{name: "readable", proposed: founders},
		{name: "unquoted", proposed: local + "apiServer: {extraArgs: {v: 2}}", want: rule.Deny, says: "the number 2 where kubeadm needs a string. Put it in quotes."},
		{name: "for the last time", proposed: replace(local, "v1.34.3", "v1.36.2"), want: rule.Warn, says: "The upgrade to 1.37"},
		{name: "for the last time but one", proposed: replace(local, "v1.34.3", "v1.35.2")},
		{name: "v1 before its time", proposed: replace(onRelease("1.36.2"), "v1beta4", "v1"), want: rule.Deny},
		{name: "newer", proposed: replace(founders, "v1beta3", "v1beta5"), want: rule.Warn, says: "newer than this certlatch"},
	})
}
