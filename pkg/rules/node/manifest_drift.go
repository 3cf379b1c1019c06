package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestDrift = rule.Rule[*Snapshot]{
	Info: rule.Info{
		ID:      "manifest-drift",
		Levels:  []rule.Level{rule.Warn},
		Summary: "A static pod has a flag or a volume that the next upgrade would drop or change.",
		Doc: `An upgrade writes all four manifests anew from the stored configuration. What was added by hand, such as encryption,
OIDC or a restored etcd directory, is then gone. The finding says what to store so that it lasts. kubeadm's patches look
the same as a hand edit, and last for as long as every upgrade is given them.

The check knows the flags of kubeadm 1.24 to 1.34. On a newer one it says that an unfamiliar flag may be kubeadm's own.`,
	},
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range s.Config.Components() {
			pod := s.Pods[component.Name]
			findings = slices.Concat(findings, s.flagDrift(component, pod), s.volumeDrift(component, pod))
		}
		return findings
	},
}

func (s *Snapshot) flagDrift(component kubeadmconfig.Component, pod Pod) []rule.Finding {
	var findings []rule.Finding
	own, checkedElsewhere := ownFlags(component.Name, s.Config), s.etcdFlags(component.Name)
	for _, flag := range slices.Sorted(maps.Keys(pod.Flags)) {
		if _, skip := checkedElsewhere[flag]; skip {
			continue
		}
		have, stored := strings.Join(pod.Flags[flag], ","), component.Args.Values(flag)
		next, isOwn := own[flag]
		if len(stored) > 0 {
			next = []string{strings.Join(stored, ",")}
		}
		stays := func(value string) bool {
			// Authorizers are asked in order, and the first to decide wins.
			if flag == "authorization-mode" {
				return have == value
			}
			return sameFlagValue(have, value) || s.isOwn(have, value)
		}
		if isOwn && len(next) == 0 || slices.ContainsFunc(next, stays) {
			continue
		}

		fate := "will drop it"
		if len(next) > 0 {
			fate = "will make it " + text.Show(next[0])
		}
		message := fmt.Sprintf("It is %s now, but the next upgrade %s. %s", text.Show(have), fate, s.howToKeep(component, flag, have))
		if len(stored) == 0 {
			message += s.caveat()
		}
		findings = append(findings, rule.Finding{Level: rule.Warn, Field: component.Name + ".yaml --" + text.Show(flag), Value: have, Message: message})
	}
	return findings
}

// fieldFor has the flags that kubeadm derives from a field, where storing an argument would be only half of the change.
var fieldFor = map[string]string{
	"cluster-cidr": "networking.podSubnet", "service-cluster-ip-range": "networking.serviceSubnet", "data-dir": "etcd.local.dataDir",
}

const unlessPatched = ", unless a kubeadm patch sets it."

func (s *Snapshot) howToKeep(component kubeadmconfig.Component, flag, value string) string {
	if flag == "force-new-cluster" {
		return "Do not store it: every member would start a cluster of its own. Remove it once the restore is done."
	}
	if s.fitsOnlySelf(value) {
		return "The value is this node's own, so only a kubeadm patch on this node can keep it."
	}
	if field, derived := fieldFor[flag]; derived {
		return "To keep it, store that value as " + field + unlessPatched
	}
	return "To keep it, store " + text.Show(flag) + " with that value in " + component.Field + ".extraArgs" + unlessPatched
}

func (s *Snapshot) volumeDrift(component kubeadmconfig.Component, pod Pod) []rule.Finding {
	var findings []rule.Finding
	for _, mount := range pod.Mounts {
		stays := func(next Mount) bool {
			// etcd's flag follows its data to wherever kubeadm mounts it.
			return next.HostPath == mount.HostPath && (next.MountPath == mount.MountPath || mount.Name == "etcd-data")
		}
		if slices.ContainsFunc(component.Mounts, stays) {
			continue
		}
		source, fate := text.Show(mount.HostPath), "will drop it"
		if i := slices.IndexFunc(component.Mounts, func(next Mount) bool { return next.Name == mount.Name }); i >= 0 {
			fate = fmt.Sprintf("will mount %s at %s", text.Show(component.Mounts[i].HostPath), text.Show(component.Mounts[i].MountPath))
		}
		keep := "To keep it, store it in " + component.Field + ".extraVolumes" + unlessPatched
		switch {
		case mount.HostPath == "":
			source, keep = "a volume that is no host path", "Only a kubeadm patch can keep it."
		case mount.Name == "etcd-data":
			keep = "To keep this data, store " + source + " as etcd.local.dataDir, which holds for every control-plane node" + unlessPatched
		case component.Name == kubeadmconfig.Etcd:
			keep = "Only a kubeadm patch can keep it."
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: component.Name + ".yaml volume " + text.Show(mount.Name), Value: mount.HostPath + "\n" + mount.MountPath,
			Message: fmt.Sprintf("It mounts %s at %s now, but the next upgrade %s. %s%s", source, text.Show(mount.MountPath), fate, keep, s.caveat()),
		})
	}
	return findings
}

// caveat is a sentence, with a space in front, where a kubeadm that is newer than this check may have written the manifests.
func (s *Snapshot) caveat() string {
	// During an upgrade the manifests are ahead of the stored version.
	image, _, _ := strings.Cut(s.Pods[kubeadmconfig.APIServer].Image, "@")
	running, _ := kubeadmconfig.Minor(image[strings.LastIndex(image, ":")+1:])
	if running <= kubeadmconfig.NewestMinor && !s.Config.IsNewerThanKnown() {
		return ""
	}
	return fmt.Sprintf(" But certlatch knows kubeadm only up to 1.%d, so this may be a newer one's own, and no hand edit.", kubeadmconfig.NewestMinor)
}
