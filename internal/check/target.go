package check

import (
	"errors"
	"fmt"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// target returns the minor for which an object is also judged, or zero, and what cannot be said about that release.
func (c Check) target(path string, object *rules.Object) (uint, []rule.NotChecked, error) {
	if c.To == "" {
		return 0, object.ReleaseNotChecked(0), nil
	}
	notForeseen := func(why, remedy string) []rule.NotChecked {
		return []rule.NotChecked{{Subject: path, Reason: files.Name(path) + " was not checked for the upgrade, because " + why, Remedy: remedy}}
	}
	if object.Kind == rules.KindSecret {
		return 0, notForeseen("k3s and RKE2 have no kubeadm-config to judge.", "Read the upgrade notes of that release."), nil
	}

	minor, err := rules.Target(c.To, object.KubernetesVersion())
	switch {
	case errors.Is(err, kubeadmconfig.ErrNoNext):
		return 0, notForeseen("it has no version number in kubernetesVersion.", "Name the release, as in --to 1.34."), nil
	case err != nil:
		return 0, nil, files.InFile(path, fmt.Errorf("--to: %w", err))
	}
	return minor, object.ReleaseNotChecked(minor), nil
}
