package kubeadmconfig

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/text"
)

// Volume is an entry of a component's extraVolumes.
type Volume struct {
	Mount
	// Field is the list that has it, such as apiServer.extraVolumes.
	Field    string
	PathType corev1.HostPathType
}

func (m mapping) volumes(section string) (volumes []Volume) {
	items, _ := m["extraVolumes"].([]any)
	for _, item := range items {
		volume := asMapping(item)
		volumes = append(volumes, Volume{
			Mount: Mount{volume.str("name"), path.Clean(volume.str("hostPath")), path.Clean(volume.str("mountPath"))},
			Field: section + ".extraVolumes", PathType: corev1.HostPathType(volume.str("pathType")),
		})
	}
	return volumes
}

// ExtraVolumes returns those that reach the manifest. Of several with one name, kubeadm keeps the last.
func (c Component) ExtraVolumes() (kept []Volume) {
	all := c.config.extraVolumes[c.Field]
	lastWith := map[string]int{}
	for i, volume := range all {
		lastWith[volume.Name] = i
	}
	for i, volume := range all {
		if lastWith[volume.Name] == i {
			kept = append(kept, volume)
		}
	}
	return kept
}

var pathTypes = []corev1.HostPathType{
	corev1.HostPathUnset, corev1.HostPathDirectoryOrCreate, corev1.HostPathDirectory, corev1.HostPathFileOrCreate, corev1.HostPathFile,
	corev1.HostPathSocket, corev1.HostPathCharDev, corev1.HostPathBlockDev,
}

// InvalidVolumes returns what kubeadm copies into a manifest unchecked, and for which the kubelet refuses the whole pod.
func (c *Config) InvalidVolumes() []Problem {
	var list invalid
	for _, component := range c.Components() {
		mountedAt := map[string]string{}
		for _, volume := range component.ExtraVolumes() {
			list.unless(len(validation.IsDNS1123Label(volume.Name)) == 0, volume.Field, volume.Name,
				"is not a valid name for a volume.", "Use at most 63 lower-case letters, digits and dashes.")
			list.unless(slices.Contains(pathTypes, volume.PathType), volume.Field, string(volume.PathType),
				"is not a pathType.", "Use one such as File or DirectoryOrCreate.")

			// path.Clean turns a path that is not set into a dot.
			other, isTaken := mountedAt[volume.MountPath]
			list.unless(!isTaken || volume.MountPath == ".", volume.Field, volume.MountPath,
				"is the mountPath of both "+text.List([]string{other, volume.Name})+".", "Keep one of them.")
			mountedAt[volume.MountPath] = volume.Name
		}
	}
	return list
}
