package scan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// setTarget has kubeadm-config judged for a coming upgrade. Without that ConfigMap, it says that nothing was.
func (s *Scan) setTarget(to string) (_ []rule.NotChecked, err error) {
	if to == "" {
		return nil, nil
	}
	if stored := s.Find(rules.KubeadmConfig); stored != nil {
		s.UpgradeTo, err = rules.Target(to, stored.KubernetesVersion())
		if errors.Is(err, kubeadmconfig.ErrNoNext) {
			return []rule.NotChecked{{
				Subject: "--to " + to, Reason: "The upgrade was not checked, because kubeadm-config has no version number.", Remedy: "Name the release, as in --to 1.34.",
			}}, nil
		}
		if err != nil {
			return nil, fmt.Errorf("--to: %w", err)
		}
		return nil, nil
	}

	servers := s.Facts.Servers()
	isAhead := func(server rule.Node) bool {
		_, err = rules.Target(to, server.Version)
		return err == nil
	}
	// Halfway through an upgrade, some servers are at the target already.
	if to != "next" && len(servers) > 0 && !slices.ContainsFunc(servers, isAhead) {
		return nil, fmt.Errorf("--to: %w", err)
	}
	entry := rule.NotChecked{
		Subject: "--to " + to, Reason: "The upgrade was not checked, because there is no kubeadm-config to judge.", Remedy: "Read the upgrade notes of that release.",
	}
	if slices.ContainsFunc(servers, rule.Node.IsK3sOrRKE2) {
		entry.Reason = "The upgrade was not checked, because k3s and RKE2 have no kubeadm-config to judge."
	}
	return []rule.NotChecked{entry}, nil
}
