package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestArgumentUnknown(t *testing.T) {
	on := func(version string, args ...string) string { return withArgs(version, "apiServer", args...) }
	testRule(t, "argument-unknown", []edit{
		{name: "a typo", proposed: on("1.34.3", "audit-log-maxages=7"), want: rule.Warn, says: "does not have the flag audit-log-maxages, so it would not start. If you meant audit-log-maxage,"},
		{name: "with its dashes", proposed: on("1.34.3", "--v=2"), want: rule.Warn, says: "If you meant v,"},
		{name: "a gate's case", proposed: on("1.30.3", "feature-gates=nodeswap=true"), want: rule.Warn, says: "If you meant NodeSwap,"},
		{name: "near a gate that would be refused", proposed: on("1.34.3", "feature-gates=nodeswap=false"), want: rule.Warn, says: "Remove nodeswap"},
		{name: "a space before a plugin", proposed: on("1.34.3", "enable-admission-plugins=NodeRestriction, AlwaysPullImages"), want: rule.Warn, says: "If you meant AlwaysPullImages,"},
		{name: "nothing near", proposed: on("1.34.3", "colour=blue"), want: rule.Warn, says: "Remove the argument."},
		{name: "another component's", proposed: on("1.34.3", "node-monitor-period=5s"), want: rule.Warn, says: "kube-controller-manager"},
		{name: "a later release's", proposed: on("1.24.17", "authentication-config=/a"), want: rule.Warn, says: "It comes with 1.29."},
		{name: "a later release's gate", proposed: on("1.25.3", "feature-gates=UnauthenticatedHTTP2DOSMitigation=true"), want: rule.Warn},
		{name: "the same, in a patch that may have it", proposed: on("1.25.16", "feature-gates=UnauthenticatedHTTP2DOSMitigation=true")},

		{name: "hidden names", proposed: on("1.32.3", "cloud-provider=external", "feature-gates=AllAlpha=false,kube:KMSv1=true,ExecProbeTimeout=true,")},
		{name: "plugins in a block of text", proposed: on("1.34.3", "enable-admission-plugins=NodeRestriction,AlwaysPullImages\n")},
		{name: "a variable", proposed: on("1.34.3", "feature-gates=$(GATES)")},
		{name: "argument-removed's", proposed: on("1.34.3", "insecure-port=0")},
		{name: "feature-gate-misplaced's", proposed: on("1.34.3", "feature-gates=RootlessControlPlane=true")},
		{name: "a release that was not run", proposed: on("1.27.0", "colour=blue")},
		{name: "beyond the table", proposed: on("1.45.0", "colour=blue")},
		{name: "etcd", proposed: withArgs("1.34.3", "etcd", "quota-backend-bytes=1")},
	})
}
