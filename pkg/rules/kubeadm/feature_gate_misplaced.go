package kubeadm

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// kubeadmGates are all that kubeadm has had up to kubeadmconfig.NewestMinor, whether or not it still has them.
var kubeadmGates = sets.New("ControlPlaneKubeletLocalMode", "CoreDNS", "EtcdLearnerMode", "NodeLocalCRISocket", "PublicKeysECDSA",
	"RootlessControlPlane", "UnversionedKubeletConfigMap", "UpgradeAddonsBeforeControlPlane", "WaitForAllControlPlaneComponents")

// The components had this gate too.
const sharedGate = "IPv6DualStack"

var featureGateMisplaced = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "feature-gate-misplaced",
		Levels:  []rule.Level{rule.Warn},
		Summary: "One of kubeadm's feature gates is given to a component, or another gate to kubeadm.",
		Doc: `featureGates takes only kubeadm's own gates, and passes none on. A component takes its gates in the argument
feature-gates, and exits on one that it does not know. For a version newer than certlatch knows, an unfamiliar name in
featureGates passes.`,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, gate := range config.FeatureGates {
			if config.IsOfKnownVersion() && !kubeadmGates.Has(gate) && gate != sharedGate {
				findings = append(findings, rule.Finding{
					Level: rule.Warn, Field: "featureGates." + text.Show(gate), Value: gate,
					Message: text.Show(gate) + " is not one of kubeadm's gates, and reaches no component from here. Put it in that component's feature-gates argument.",
				})
			}
		}
		for _, component := range config.Components() {
			for entry := range strings.SplitSeq(strings.Join(component.Args.Values("feature-gates"), ","), ",") {
				gate, _, _ := strings.Cut(entry, "=")
				if gate = strings.TrimSpace(gate); kubeadmGates.Has(gate) {
					findings = append(findings, rule.Finding{
						Level: rule.Warn, Field: component.Field + ".extraArgs.feature-gates", Value: gate,
						Message: fmt.Sprintf("%s is one of kubeadm's gates, so %s would not start with it. Move it to featureGates.", gate, component.Name),
					})
				}
			}
		}
		return findings
	}),
}
