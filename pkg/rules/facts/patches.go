package facts

import (
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// Patches is what a node's kubeadm patches set. It holds names and paths, and no other value. A nil one knows nothing.
type Patches struct {
	Directory string `json:"directory"`
	// Parts are by component, with each gate or plugin in a list as a flag of its own.
	// Under KubeletPatch they are the keys of the kubelet's configuration.
	Parts map[string][]string `json:"parts,omitempty"`
	// MountPaths are where the patches mount something, by component.
	MountPaths map[string][]string `json:"mountPaths,omitempty"`
}

// KubeletPatch is kubeadm's name for the kubelet's configuration as the target of a patch.
const KubeletPatch = "kubeletconfiguration"

// Sets reports whether a patch sets a part of a component again at each upgrade.
func (p *Patches) Sets(component, part string) bool {
	return p != nil && slices.Contains(p.Parts[component], part)
}

// Flags returns the names of the flags that the patches give a component, and of the gates and plugins in their lists.
func (p *Patches) Flags(component string) (names []string) {
	if p == nil {
		return nil
	}
	for _, part := range p.Parts[component] {
		if name, isFlag := strings.CutPrefix(part, FlagPart("")); isFlag {
			names = append(names, name)
		}
	}
	return names
}

// Mounts reports whether a patch gives a component a mount that covers a file.
func (p *Patches) Mounts(component, file string) bool {
	return p != nil && slices.ContainsFunc(p.MountPaths[component], func(mount string) bool {
		return kubeadmconfig.IsWithin(file, mount)
	})
}

// PatchesAt returns those in a report that counts, or nil.
func (s Server) PatchesAt(now time.Time) *Patches {
	if !s.Report.CountsAt(now) {
		return nil
	}
	return s.Report.Patches
}
