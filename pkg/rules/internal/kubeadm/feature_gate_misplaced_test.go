package kubeadm_test

import (
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/rule"
)

func TestFeatureGateMisplaced(t *testing.T) {
	const foreign = "featureGates: {InPlacePodVerticalScaling: true}"
	testRule(t, "feature-gate-misplaced", []edit{
		{name: "a component's, to kubeadm", proposed: local + foreign, want: rule.Warn, says: "featureGates.InPlacePodVerticalScaling"},
		{name: "the same, on a newer version", proposed: replace(local, "v1.34.3", "v1.45.0") + foreign},
		{name: "the same, on the newest known", proposed: onRelease("1.37.0") + foreign, want: rule.Warn},
		{name: "kubeadm's, to a component", proposed: local + "scheduler: {extraArgs: {feature-gates: 'A=true, EtcdLearnerMode=true'}}", want: rule.Warn, says: "kube-scheduler"},
		{name: "each in its place", proposed: local + "featureGates: {EtcdLearnerMode: true, IPv6DualStack: true}\napiServer: {extraArgs: {feature-gates: IPv6DualStack=true}}"},
	})
}
