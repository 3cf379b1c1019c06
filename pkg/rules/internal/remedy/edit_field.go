package remedy

import (
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// AddVolume stores a mount for a file that a stored argument names.
func AddVolume(config *kubeadmconfig.Config, component string, mount kubeadmconfig.Mount) Edit {
	says := "Add " + text.Show(mount.HostPath) + " to " + kubeadmconfig.Sections[component] + ".extraVolumes, unless a kubeadm patch mounts it."
	return newEdit(config.WithVolume(component, mount), "add a volume for it", says)
}

// SetField stores a value that the whole cluster shows to be right. It is never one that was taken from a single node.
func SetField(config *kubeadmconfig.Config, field, value string) Edit {
	return newEdit(config.WithField(field, value), "change it", "Set "+field+" to "+text.Show(value)+" in kubeadm-config.")
}
