package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Target resolves --to: 34 for "1.34" or "v1.34.3", the minor after the current version's for "next", and zero for "".
// Where "next" follows no version number, the minor is zero too, and an entry says that the subject was not checked.
func Target(to, current, subject string) (uint, []rule.NotChecked, error) {
	minor, err := kubeadmconfig.Target(to, current)
	switch {
	case to == "":
		return 0, nil, nil
	case errors.Is(err, kubeadmconfig.ErrNoNext):
		return 0, []rule.NotChecked{{
			Subject: subject, Reason: subject + " was not checked for the upgrade, because it has no version number.", Remedy: "Name the release, as in --to 1.34.",
		}}, nil
	case err != nil:
		return 0, nil, fmt.Errorf("--to: %w", err)
	}
	return minor, nil, nil
}

// KubernetesVersion returns that of kubeadm-config, and "" for any other object.
func (o *Object) KubernetesVersion() string {
	if config := o.config(); config != nil {
		return config.KubernetesVersion
	}
	return ""
}

// ReleaseNotChecked has an entry if this kubeadm-config, or the minor that it is upgraded to, is newer than certlatch knows.
func (o *Object) ReleaseNotChecked(upgradeTo uint) []rule.NotChecked {
	if o.config() == nil {
		return nil
	}
	return releaseNotChecked(max(o.Minor(), upgradeTo))
}

// Minor is that of kubeadm-config's version, and zero for any other object.
func (o *Object) Minor() uint {
	minor, _ := kubeadmconfig.Minor(o.KubernetesVersion())
	return minor
}

func releaseNotChecked(minor uint) []rule.NotChecked {
	if minor <= releases.Newest {
		return nil
	}
	return []rule.NotChecked{{
		Subject: fmt.Sprint("1.", minor), IsInAnswer: true,
		Reason: fmt.Sprintf("certlatch knows Kubernetes up to 1.%d, so it cannot say what else 1.%d refuses.", releases.Newest, minor),
		Remedy: "Use a newer certlatch, or read the upgrade notes of that release.",
	}}
}

// metByUpgrade returns what the upgrade to a minor would meet in a configuration, but for the faults that any release has.
func (e *evaluation) metByUpgrade(config *kubeadmconfig.Config, minor uint) Results {
	if minor == 0 || config == nil {
		return nil
	}
	ahead := *e
	ahead.object, ahead.env.Inspecting = Ref{KindConfigMap, KubeadmConfig}, true
	today := run(&ahead, kubeadmRules, nil, kubeadm.Holding(config))

	upgraded := config.UpgradedTo(minor)
	ahead.setEditCheck(upgraded, upgraded, time.Time{})
	met := run(&ahead, kubeadmRules, nil, kubeadm.Holding(upgraded))
	return slices.DeleteFunc(met, func(result Result) bool {
		isSame := func(other Result) bool {
			return other.Rule == result.Rule && other.Level == result.Level && keyOf(other.Finding) == keyOf(result.Finding)
		}
		return !result.info.NamesRelease && slices.ContainsFunc(today, isSame)
	})
}

// withUpgrade adds what an upgrade would meet. That takes the place of what the same rule says of the same field today.
func (results Results) withUpgrade(met Results) Results {
	if len(met) == 0 {
		return results
	}
	kept := slices.DeleteFunc(results, func(today Result) bool {
		return slices.ContainsFunc(met, func(ahead Result) bool {
			return ahead.Rule == today.Rule && ahead.Field == today.Field && (ahead.Value == today.Value || today.Action != Deny)
		})
	})
	return append(kept, met...).withSiblingOverrides()
}
