package host

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "manifest-drift",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A static pod has a setting that the next upgrade would drop or change, or lacks a flag that is stored.",
		Doc: `An upgrade writes all four manifests again from kubeadm-config, so what was added by hand is lost. What all nodes
need belongs in kubeadm-config. What one node needs belongs in a kubeadm patch, which every upgrade must be given.
A patch looks like a hand edit until certlatch preflight --patches DIR --publish has read it on that node.

With --to the rule also names variables, sidecars, host aliases, resources, probes and the image. It then denies
losing the encryption file or etcd's data directory, a manifest that does not parse, and a stored Service range
that the cluster does not have. To confirm a finding, compare the manifest with:

    kubectl -n kube-system get configmap kubeadm-config -o yaml

Do not have kubeadm write the manifests just to end this warning: that drops every hand edit, and every patch that
it is not given. Do not take a manifest from /etc/kubernetes/tmp unread, since those are from before an upgrade.

- Customizing with patches: https://kubernetes.io/docs/setup/production-environment/tools/kubeadm/control-plane-flags/#patches
- Reflecting ClusterConfiguration changes on control plane nodes: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#reflecting-clusterconfiguration-changes-on-control-plane-nodes`,
		Needs: []facts.Evidence{facts.Nodes, facts.Pods, facts.Service},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		findings := slices.Concat(s.otherPKI(), s.lostAddress(), s.otherServiceRange())
		drifts := s.drifts()
		for _, component := range s.Config.Components() {
			findings = append(findings, s.brokenManifest(component)...)
			if !s.IsDerived {
				findings = slices.Concat(findings, s.volumeDrift(component), s.flagDrift(component, drifts), s.lostExtras(component))
			}
		}
		return findings
	},
}

const encryptionFlag, serviceRangeFlag, etcdData = "encryption-provider-config", "service-cluster-ip-range", "etcd-data"

// flagDrift has a finding for each flag that would be lost, and one for all that are stored and do not run yet.
func (s *Node) flagDrift(component kubeadmconfig.Component, drifts []drift) (findings []rule.Finding) {
	var waiting []string
	for _, d := range drifts {
		switch {
		case d.isEtcds, d.component.Name != component.Name:
		case d.flag == serviceRangeFlag && s.otherServiceRange() != nil:
		case d.running != nil:
			findings = append(findings, s.lostFlag(d)...)
		case d.flag == encryptionFlag:
			findings = append(findings, rule.Finding{
				Level: rule.Warn, Field: fieldOf(component.Name, d.flag), Plans: remedy.FirstOf(remedy.KeepEncryptionOn),
				Problem: "It is stored as " + text.At(d.flag, d.next...) + ", but this node runs without it. " +
					"Until every API server has it, one may write what the others cannot read.",
			})
		default:
			waiting = append(waiting, d.flag)
		}
	}
	if len(waiting) == 0 {
		return findings
	}
	return append(findings, rule.Finding{
		Level: rule.Warn, Field: component.Name + ".yaml", Value: strings.Join(waiting, ","), IsRemark: true,
		Problem: fmt.Sprintf("%s %s stored, and will take effect with the next upgrade.", text.List(waiting), text.ByCount(waiting, "is", "are")),
	})
}

func (s *Node) lostFlag(d drift) []rule.Finding {
	finding := s.findingOn(d)
	if d.component.Args.Values(d.flag) == nil {
		finding.Problem += s.caveat()
	}
	minor, refused := s.firstToRefuse(d.component.Name, d.flag, d.running)
	if refused == nil {
		return []rule.Finding{finding}
	}
	finding.Problem += fmt.Sprintf(" From 1.%d %s exits on %s.", minor, d.component.Name, text.List(refused))
	switch stillValid := itemsBesides(d, refused); {
	case len(stillValid) > 0:
		finding.Problem += " But " + text.List(stillValid) + " would still work, and would be lost too."
	case minor <= s.UpgradeTo:
		// argument-removed says it.
		return nil
	}
	return []rule.Finding{finding}
}

// itemsBesides returns the gates or plugins in a flag's list that are neither refused nor stored.
func itemsBesides(d drift, refused []string) (items []string) {
	if slices.Contains(refused, d.flag) {
		return nil
	}
	for _, item := range sets.List(itemsOf(d.running...).Difference(itemsOf(d.next...))) {
		name, _, _ := strings.Cut(strings.TrimSpace(item), "=")
		if !slices.Contains(refused, strings.TrimPrefix(name, "kube:")) {
			items = append(items, item)
		}
	}
	return items
}

// lostExtras names what a pod has besides flags and mounts, and that neither kubeadm nor a patch writes again.
func (s *Node) lostExtras(component kubeadmconfig.Component) []rule.Finding {
	pod := s.Pods[component.Name]
	parts := slices.Clone(pod.Extras)
	if !sameRegistry(pod.Repository(), component.ImageRepository) {
		parts = append(parts, facts.ImagePart)
	}
	if pod.IsWrapped {
		parts = append(parts, facts.CommandPart)
	}
	var lost []string
	for _, part := range parts {
		isStored := slices.ContainsFunc(component.EnvNames, func(name string) bool { return facts.VariablePart(name) == part })
		if !isStored && !s.Patches.Sets(component.Name, part) {
			lost = append(lost, text.Line(text.Clip(part, 100)))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	problem := "The upgrade would drop or reset its " + text.Join(lost) + s.unlessPatched() + "." + s.caveat()
	if slices.Contains(lost, facts.CommandPart) {
		problem += " That command is not kubeadm's, so the pod's flags were not read."
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: component.Name + ".yaml spec", Value: strings.Join(lost, ","), Problem: problem,
		Consequence: rule.LosesSetting, OnlyBeforeUpgrade: !pod.IsWrapped,
	}}
}

// sameRegistry takes Kubernetes' former registry for its current one, and an image without any for kubeadm's.
func sameRegistry(running, next string) bool {
	current := strings.NewReplacer("k8s.gcr.io", "registry.k8s.io").Replace
	return running == "" || current(running) == current(next)
}

func (s *Node) brokenManifest(component kubeadmconfig.Component) []rule.Finding {
	file := node.ManifestDir + component.Name + ".yaml"
	unread := s.Unread[file]
	if !unread.IsBroken {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: path.Base(file), Files: []string{file}, Consequence: rule.StopsUpgrade,
		Problem: "It " + unread.Why + ". The kubelet cannot start that pod, and kubeadm upgrade would fail here.",
	}}
}

func (s *Node) volumeDrift(component kubeadmconfig.Component) (findings []rule.Finding) {
	for _, mount := range s.Pods[component.Name].Mounts {
		stays := func(next kubeadmconfig.Mount) bool {
			// etcd's flag follows its data to wherever kubeadm mounts it.
			return next.HostPath == mount.HostPath && (next.MountPath == mount.MountPath || mount.Name == etcdData)
		}
		// An earlier kubeadm mounted this one by itself, and a later one drops it on purpose.
		isRetired := mount.Name == "flexvolume-dir" && !releases.FlexVolumeMount.Has(s.Config.Minor())
		if !slices.ContainsFunc(component.Mounts(), stays) && !isRetired && !s.Patches.Sets(component.Name, facts.VolumePart(mount.Name)) {
			findings = append(findings, s.lostVolume(component, mount))
		}
	}
	return findings
}

func (s *Node) lostVolume(component kubeadmconfig.Component, mount kubeadmconfig.Mount) rule.Finding {
	source, fate := text.Show(mount.HostPath), "will drop it"
	if mount.HostPath == "" {
		source = "a volume that is no host path"
	}
	for _, next := range component.Mounts() {
		if next.Name == mount.Name {
			fate = fmt.Sprintf("will mount %s at %s", text.Show(next.HostPath), text.Show(next.MountPath))
		}
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: component.Name + ".yaml volume " + text.Show(mount.Name), Value: mount.HostPath + "\n" + mount.MountPath,
		Problem:     fmt.Sprintf("It mounts %s at %s now, but the next upgrade %s%s.%s", source, text.Show(mount.MountPath), fate, s.unlessPatched(), s.caveat()),
		Consequence: rule.LosesSetting,
	}
	encryptionFile := s.Pods[component.Name].Flags.Last(encryptionFlag)
	now, holdsEncryptionFile := kubeadmconfig.Mounts{mount}.OnHost(encryptionFile)
	next, _ := component.Mounts().OnHost(encryptionFile)
	switch {
	case mount.Name == etcdData:
		finding.Consequence, finding.Problem = s.lossOfData(), finding.Problem+" etcd would then start without its data."
	case holdsEncryptionFile && now != next:
		finding.Consequence, finding.Problem = s.lossOfData(), finding.Problem+" The API server would then lose its encryption file."
	}
	return finding
}

// unlessPatched ends a sentence on what an upgrade loses. It is empty if the node's patches were read.
func (s *Node) unlessPatched() string {
	if s.Patches != nil {
		return ""
	}
	return ", unless a kubeadm patch sets it again"
}

// lossOfData is the consequence of losing a setting on which data rests. The directory of patches that sets it again may
// be known only from the report on this Node, so a failed read of the Nodes leaves too much doubt for a denial.
func (s *Node) lossOfData() rule.Consequence {
	if s.Patches == nil && s.Facts.FailedToRead(facts.Nodes) {
		return rule.LosesSetting
	}
	return rule.LosesData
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
