package node

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// PathKind says what is at a path. It ends the sentence "The path ...".
type PathKind string

// The kinds.
const (
	PathMissing   PathKind = "is missing"
	PathFile      PathKind = "is a file"
	PathDirectory PathKind = "is a directory"
	PathOther     PathKind = "is a socket or a device"
)

// NewVolumes returns the stored volumes that have a pathType, and that no manifest on this node mounts yet.
func (s *Snapshot) NewVolumes() (volumes []kubeadmconfig.Volume) {
	for _, component := range s.Config.Components() {
		for _, volume := range component.ExtraVolumes() {
			isMounted := slices.ContainsFunc(s.Pods[component.Name].Mounts, func(mount kubeadmconfig.Mount) bool {
				return mount.HostPath == volume.HostPath
			})
			if volume.PathType != "" && !isMounted {
				volumes = append(volumes, volume)
			}
		}
	}
	return volumes
}
