package host

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var mountedFileMissing = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "mounted-file-missing",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "An input file or a volume that kubeadm-config names is missing on this node, or cannot be used.",
		Doc: `Neither kubeadm join nor an upgrade copies an encryption, audit or OIDC file, so a node that was added later often
lacks it, and the component exits. A join then hangs, and leaves a voting etcd member behind, so run preflight on a
machine before it joins. The file must be the same as on the other control-plane nodes. Do not generate a new
encryption key for one node.

A pod also waits for ever on a volume whose hostPath is not what its pathType says. And the rule warns one release
before the apiVersion of an audit policy or of the scheduler's configuration is removed.

- Reconfigure other control plane hosts: https://kubernetes.io/docs/tasks/administer-cluster/encrypt-data/#api-server-config-update-more`,
		Needs: []facts.Evidence{facts.NodeFiles},
		RestsOn: func(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
			return atField(append(config.MountedFiles(), volumeSettings(config)...), field)
		},
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		missing := s.missingInputFiles()
		return slices.Concat(missing, s.unmountableVolumes(missing), s.outdatedInputFiles())
	},
}

// podWouldNotStart is the finding for a path that the next manifest on this node needs.
func (s *Node) podWouldNotStart(field, path, fault string) rule.Finding {
	consequence, after := rule.StopsUpgrade, "an upgrade"
	if s.IsJoining() {
		consequence, after = rule.StopsJoin, "the join"
	}
	return rule.Finding{
		Level: rule.Deny, Field: field, Value: path, Files: []string{path}, Consequence: consequence,
		Problem: fmt.Sprintf("%s %s, so after %s that component would not start on this node.", text.Show(path), fault, after),
	}
}

func (s *Node) missingInputFiles() (findings []rule.Finding) {
	for _, file := range s.Config.MountedFiles() {
		if s.isLacking(file.Value) {
			findings = append(findings, s.podWouldNotStart(file.Field, file.Value, s.Files[file.Value].Absence))
		}
	}
	return findings
}

// refusedKinds has, for the usual path types, what the kubelet does not mount.
var refusedKinds = map[corev1.HostPathType][]node.PathKind{
	corev1.HostPathFile:              {node.PathMissing, node.PathDirectory},
	corev1.HostPathFileOrCreate:      {node.PathDirectory},
	corev1.HostPathDirectory:         {node.PathMissing, node.PathFile},
	corev1.HostPathDirectoryOrCreate: {node.PathFile},
}

// unmountableVolumes leaves out a volume whose input file is already among the missing ones.
func (s *Node) unmountableVolumes(missing []rule.Finding) (findings []rule.Finding) {
	for _, volume := range s.NewVolumes() {
		kind := s.HostPaths[volume.HostPath]
		isReported := slices.ContainsFunc(missing, func(f rule.Finding) bool { return kubeadmconfig.IsWithin(f.Value, volume.HostPath) })
		if isReported || !slices.Contains(refusedKinds[volume.PathType], kind) || kind == node.PathMissing && s.joinMayMake(volume.HostPath) {
			continue
		}
		fault := fmt.Sprintf("%s, but the volume %s has the pathType %s", kind, text.Show(volume.Name), volume.PathType)
		findings = append(findings, s.podWouldNotStart(volume.Field, volume.HostPath, fault))
	}
	return findings
}

// joinMayMake is true on a machine that is about to join, for a path in the directories that kubeadm fills.
func (s *Node) joinMayMake(path string) bool {
	etcdFiles := s.Config.Files()
	holdsEtcdFile := slices.ContainsFunc(etcdFiles, func(file kubeadmconfig.Setting) bool { return kubeadmconfig.IsWithin(file.Value, path) })
	return s.IsJoining() && (holdsEtcdFile || s.ComesWithJoin(path) || kubeadmconfig.IsWithin(s.Config.CertificatesDir, path))
}

func volumeSettings(config *kubeadmconfig.Config) (settings []kubeadmconfig.Setting) {
	for _, component := range config.Components() {
		for _, volume := range component.ExtraVolumes() {
			settings = append(settings, kubeadmconfig.Setting{Field: volume.Field, Value: volume.HostPath + " " + string(volume.PathType)})
		}
	}
	return settings
}

// outdatedInputFiles looks ahead to the target, or without one to the next minor.
func (s *Node) outdatedInputFiles() (findings []rule.Finding) {
	stored, isKnown := kubeadmconfig.Minor(s.Config.KubernetesVersion)
	for _, file := range s.Config.VersionedFiles() {
		apiVersion := s.Files[file.Value].APIVersion
		readBy := releases.FileVersion(apiVersion)
		if !isKnown || !readBy.EndedBy(max(s.UpgradeTo, stored+1)) {
			continue
		}
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: file.Field, Value: file.Value, Files: []string{file.Value},
			Consequence: rule.StopsUpgrade, FromMinor: readBy.Until,
			Problem: fmt.Sprintf("%s has the apiVersion %s. From 1.%d the component exits on that.", text.Show(file.Value), apiVersion, readBy.Until),
		})
	}
	return findings
}
