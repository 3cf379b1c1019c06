package node

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestDrift = rule.Rule[*Snapshot]{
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
	State: func(s *Snapshot, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range s.Config.Components() {
			pod := s.Pods[component.Name]
			findings = slices.Concat(findings, s.brokenManifest(component), s.flagDrift(component, pod), s.flagsNotRunning(component, pod), s.volumeDrift(component, pod))
		}
		return findings
	},
}

func (s *Snapshot) brokenManifest(component kubeadmconfig.Component) []rule.Finding {
	if unread := s.Unread[ManifestDir+component.Name+".yaml"]; unread.IsBroken {
		return []rule.Finding{{Level: rule.Warn, Field: component.Name + ".yaml", Problem: "It " + unread.Why + ".", Advice: unread.Remedy}}
	}
	return nil
}

func (s *Snapshot) flagDrift(component kubeadmconfig.Component, pod Pod) []rule.Finding {
	var findings []rule.Finding
	kubeadms, checkedElsewhere := kubeadmsFlags(component.Name, s.Config), s.etcdFlags(component.Name)
	for _, flag := range slices.Sorted(maps.Keys(pod.Flags)) {
		if _, skip := checkedElsewhere[flag]; skip {
			continue
		}
		running, stored := pod.Flags[flag], s.asWritten(component.Args.Values(flag))
		usual, isKubeadms := kubeadms[flag]
		stays := func(value string) bool { return s.sameFlag(flag, running, []string{value}) }

		var fate string
		switch {
		case len(stored) > 0 && s.sameFlag(flag, running, stored):
			continue
		case len(stored) > 0:
			fate = "will make it " + text.List(stored)
		case isKubeadms && len(usual) == 0, slices.ContainsFunc(usual, stays):
			continue
		case len(usual) > 0:
			fate = "will make it " + text.Show(usual[0])
		default:
			fate = "will drop it"
		}
		finding := rule.Finding{
			Level: rule.Warn, Field: fieldOf(component.Name, text.Show(flag)), Value: strings.Join(running, ","),
			Problem: fmt.Sprintf("It is %s now, but the next upgrade %s.", text.List(running), fate),
		}
		if len(stored) == 0 {
			finding.Problem += s.caveat()
		}
		findings = append(findings, s.adviseOnFlag(finding, component, flag, running))
	}
	return findings
}

// The first of these flags' values has a meaning of its own, or they are tried in order.
var orderedFlags = sets.New("authorization-mode", "kubelet-preferred-address-types", "service-account-issuer", "api-audiences",
	"service-cluster-ip-range", "cluster-cidr", "requestheader-username-headers", "requestheader-uid-headers")

// These take one value for each time that they are given, and a comma is part of that value.
var repeatedFlags = sets.New("service-account-key-file", "service-account-issuer", "tls-sni-cert-key")

func (s *Snapshot) sameFlag(flag string, running, next []string) bool {
	a, b := strings.Join(running, ","), strings.Join(next, ",")
	switch {
	case repeatedFlags.Has(flag) && len(running) != len(next):
		return false
	case orderedFlags.Has(flag):
		return a == b
	}
	return sameFlagValue(a, b) || s.differsOnlyByNode(a, b)
}

// asWritten puts the values of a repeated argument in the order in which kubeadm writes them.
func (s *Snapshot) asWritten(values []string) []string {
	if minor, _ := kubeadmconfig.Minor(s.Config.KubernetesVersion); releases.SortsArguments(minor) {
		return slices.Sorted(slices.Values(values))
	}
	return values
}

func (s *Snapshot) flagsNotRunning(component kubeadmconfig.Component, pod Pod) []rule.Finding {
	var findings []rule.Finding
	checkedElsewhere := s.etcdFlags(component.Name)
	for _, arg := range component.Args {
		_, isRunning := pod.Flags[arg.Name]
		if _, skip := checkedElsewhere[arg.Name]; skip || isRunning || pod.Flags == nil || arg.Name == "" {
			continue
		}
		advice := "To apply it now, first settle any other finding on this node. Then run kubeadm upgrade node phase control-plane here."
		if arg.Name == "encryption-provider-config" {
			advice = "If no API server encrypts yet, keep identity first in that file until all of them run with it. " + advice
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: fieldOf(component.Name, text.Show(arg.Name)), Advice: advice,
			Problem: "It is stored as " + text.List(component.Args.Values(arg.Name)) + ", but this node runs without it until the next upgrade.",
		})
	}
	return findings
}

func (s *Snapshot) volumeDrift(component kubeadmconfig.Component, pod Pod) []rule.Finding {
	var findings []rule.Finding
	for _, mount := range pod.Mounts {
		stays := func(next Mount) bool {
			// etcd's flag follows its data to wherever kubeadm mounts it.
			return next.HostPath == mount.HostPath && (next.MountPath == mount.MountPath || mount.Name == "etcd-data")
		}
		// An earlier kubeadm mounted this one by itself, and a later one drops it on purpose.
		if slices.ContainsFunc(component.Mounts, stays) || mount.Name == "flexvolume-dir" && !s.mountsFlexVolumes() {
			continue
		}
		source, fate := text.Show(mount.HostPath), "will drop it"
		if mount.HostPath == "" {
			source = "a volume that is no host path"
		}
		if i := slices.IndexFunc(component.Mounts, func(next Mount) bool { return next.Name == mount.Name }); i >= 0 {
			fate = fmt.Sprintf("will mount %s at %s", text.Show(component.Mounts[i].HostPath), text.Show(component.Mounts[i].MountPath))
		}
		findings = append(findings, s.adviseOnVolume(rule.Finding{
			Level: rule.Warn, Field: component.Name + ".yaml volume " + text.Show(mount.Name), Value: mount.HostPath + "\n" + mount.MountPath,
			Problem: fmt.Sprintf("It mounts %s at %s now, but the next upgrade %s.%s", source, text.Show(mount.MountPath), fate, s.caveat()),
		}, component, mount))
	}
	return findings
}

func (s *Snapshot) mountsFlexVolumes() bool {
	minor, _ := kubeadmconfig.Minor(s.Config.KubernetesVersion)
	return releases.FlexVolumeMount.Has(minor)
}

// caveat is a sentence, with a space in front, where a kubeadm that is newer than this check may have written the manifests.
func (s *Snapshot) caveat() string {
	// During an upgrade the manifests are ahead of the stored version.
	image, _, _ := strings.Cut(s.Pods[kubeadmconfig.APIServer].Image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	running, _ := kubeadmconfig.Minor(tag)
	if running <= releases.Newest && !s.Config.IsNewerThanKnown() {
		return ""
	}
	return fmt.Sprintf(" But certlatch knows kubeadm only up to 1.%d, so a newer one may have written this itself.", releases.Newest)
}
