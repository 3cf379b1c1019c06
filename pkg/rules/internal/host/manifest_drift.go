package host

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "manifest-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A static pod has a flag or a volume that the next upgrade would drop or change, or lacks a flag that is stored.",
		Doc: `An upgrade writes all four manifests anew from the stored configuration. What was added by hand, such as encryption,
OIDC or a restored etcd directory, is then gone. The finding says what to store so that it lasts. kubeadm's patches look
the same as a hand edit, and last for as long as every upgrade is given them.

A stored argument does not run until kubeadm writes the manifest again, so the check also names those that a pod lacks.
On a release that is newer than certlatch knows, it says that an unfamiliar flag may be kubeadm's own.`,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range s.Config.Components() {
			findings = slices.Concat(findings, s.brokenManifest(component), s.volumeDrift(component, s.Pods[component.Name]))
		}
		for _, d := range s.drifts() {
			switch finding := d.finding(); {
			case d.isEtcds:
			case d.running == nil:
				finding.Advice = "To apply it now, first settle any other finding on this node. Then run kubeadm upgrade node phase control-plane here."
				if d.flag == "encryption-provider-config" {
					finding.Advice = "If no API server encrypts yet, keep identity first in that file until all of them run with it. " + finding.Advice
				}
				findings = append(findings, finding)
			default:
				if d.component.Args.Values(d.flag) == nil {
					finding.Problem += s.caveat()
				}
				findings = append(findings, s.adviseOnFlag(finding, d.component, d.flag, d.running))
			}
		}
		return findings
	},
}

func (s *Node) brokenManifest(component kubeadmconfig.Component) []rule.Finding {
	if unread := s.Unread[node.ManifestDir+component.Name+".yaml"]; unread.IsBroken {
		return []rule.Finding{{Level: rule.Warn, Field: component.Name + ".yaml", Problem: "It " + unread.Why + ".", Advice: unread.Remedy}}
	}
	return nil
}

func (s *Node) volumeDrift(component kubeadmconfig.Component, pod facts.Pod) []rule.Finding {
	var findings []rule.Finding
	for _, mount := range pod.Mounts {
		stays := func(next kubeadmconfig.Mount) bool {
			// etcd's flag follows its data to wherever kubeadm mounts it.
			return next.HostPath == mount.HostPath && (next.MountPath == mount.MountPath || mount.Name == "etcd-data")
		}
		// An earlier kubeadm mounted this one by itself, and a later one drops it on purpose.
		if slices.ContainsFunc(component.Mounts(), stays) || mount.Name == "flexvolume-dir" && !releases.FlexVolumeMount.Has(s.Config.Minor()) {
			continue
		}
		source, fate := text.Show(mount.HostPath), "will drop it"
		if mount.HostPath == "" {
			source = "a volume that is no host path"
		}
		if i := slices.IndexFunc(component.Mounts(), func(next kubeadmconfig.Mount) bool { return next.Name == mount.Name }); i >= 0 {
			fate = fmt.Sprintf("will mount %s at %s", text.Show(component.Mounts()[i].HostPath), text.Show(component.Mounts()[i].MountPath))
		}
		findings = append(findings, s.adviseOnVolume(rule.Finding{
			Level: rule.Warn, Field: component.Name + ".yaml volume " + text.Show(mount.Name), Value: mount.HostPath + "\n" + mount.MountPath,
			Problem: fmt.Sprintf("It mounts %s at %s now, but the next upgrade %s.%s", source, text.Show(mount.MountPath), fate, s.caveat()),
		}, component, mount))
	}
	return findings
}

// caveat is a sentence, with a space in front, where a kubeadm that is newer than this check may have written the manifests.
func (s *Node) caveat() string {
	// During an upgrade the manifests are ahead of the stored version.
	running, _ := kubeadmconfig.Minor(s.Pods[apiServer].Version())
	if running <= releases.Newest && !s.Config.IsNewerThanKnown() {
		return ""
	}
	return fmt.Sprintf(" But certlatch knows kubeadm only up to 1.%d, so a newer one may have written this itself.", releases.Newest)
}
