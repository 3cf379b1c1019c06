package files

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules"
)

// releaseKeys name the release in an Ansible inventory.
var releaseKeys = []string{"kube_version", "k3s_version", "k3s_release_version", "rke2_version"}

// releaseName matches a version, with or without its patch, a label such as stable-1.33, and kind's image.
var releaseName = regexp.MustCompile(`^(?:(?:ci/|release/)?(?:stable|latest)-|(?:.*/)?kindest/node:)?v?1\.(\d\d)(?:$|[.@])`)

// minorIn returns zero for a value that names no release.
func minorIn(value any) uint {
	name, _ := value.(string)
	match := releaseName.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	minor, _ := strconv.ParseUint(match[1], 10, 16)
	return uint(minor)
}

// noteReleases takes the releases that a mapping names for the settings beside it.
func (s *search) noteReleases(o object) {
	for _, key := range releaseKeys {
		if value, found := o.Object[key]; found {
			s.releases = append(s.releases, minorIn(value))
		}
	}
	if nodes, _ := o.Object["nodes"].([]any); o.isKindCluster() {
		for _, node := range nodes {
			fields, _ := node.(map[string]any)
			s.releases = append(s.releases, minorIn(fields["image"]))
		}
	}
}

// inventoryOf returns the folder that holds the group_vars or host_vars with this file, or else the file itself.
func inventoryOf(path string) string {
	steps := strings.Split(filepath.ToSlash(realPath(path)), "/")
	for i, step := range slices.Backward(steps) {
		if step == "group_vars" || step == "host_vars" {
			return strings.Join(steps[:i], "/")
		}
	}
	return path
}

// shareReleases gives a configuration that names no release the one of its file, or else that of its inventory.
// Where several are named, nothing tells which is meant.
func (t *Tree) shareReleases() {
	for _, file := range t.Files {
		named := t.releases[file.Path]
		if len(named) == 0 {
			named = t.releases[inventoryOf(file.Path)]
		}
		for i, guarded := range file.Guarded {
			if guarded.Release == 0 && len(slices.Compact(slices.Clone(named))) == 1 {
				file.Guarded[i].Release = named[0]
			}
		}
	}
}

// Readers returns the releases that can read the configuration's API version, which is all if it names none.
func (g Guarded) Readers() (span releases.Span) {
	if g.Known.All("apiVersion") {
		_, version, _ := strings.Cut(g.fields.anyCase("apiVersion"), "/")
		span, _ = releases.APIVersion(version)
	}
	return span
}

// NeedsRelease is true of a configuration in which the rules would find no version number.
func (g Guarded) NeedsRelease() bool {
	_, hasMinor := kubeadmconfig.Minor(g.KubernetesVersion())
	return len(g.fields.Object) > 0 && !g.IsPatch && !hasMinor
}

// On returns the configuration as if it named a release.
func (g Guarded) On(minor uint) *rules.Object {
	fields := maps.Clone(g.fields.Object)
	fields["kubernetesVersion"] = fmt.Sprintf("v1.%d.0", minor)
	return objectOf(fields, g.annotations)
}
