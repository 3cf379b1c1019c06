package rules

import (
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Latch returns the edits that keep the stored etcd pair in one of kubeadm's own updates: the certificate's,
// then the key's. It returns none unless the proposed pair would be denied and the stored one draws no finding.
// The policy's mode plays no part.
func Latch(policy Policy, write Write, facts rule.Facts, now time.Time) []rule.Repair {
	if write.Operation() != "UPDATE" || write.Ref().Kind != KindConfigMap || !write.Writer.isKubeadm() {
		return nil
	}
	repairs := kubeadm.KeepPair(write.Stored.configMap, write.Proposed.configMap)
	if len(repairs) == 0 || slices.ContainsFunc(EvaluateStored(policy, write.Stored, facts, now), isAboutThePair) {
		return nil
	}

	// As anyone else's, because kubeadm's own writes are only warned about.
	policy.Mode = Enforce
	for _, result := range Evaluate(policy, Write{Stored: write.Stored, Proposed: write.Proposed}, Cluster{Facts: facts}, now) {
		if result.Rule == kubeadm.NodeSpecificRule && result.Action == Deny && isAboutThePair(result) {
			return repairs
		}
	}
	return nil
}

func isAboutThePair(result Result) bool {
	return result.Field == kubeadmconfig.CertFileField || result.Field == kubeadmconfig.KeyFileField
}
