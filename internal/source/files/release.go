package files

import (
	"fmt"
	"maps"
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

// k3sRelease matches a version such as v1.31.4+rke2r1, which no other program has.
var k3sRelease = regexp.MustCompile(`^v?1\.\d\d\.\d+[+-](k3s|rke2r)\d+$`)

// minorIn returns zero for a value that names no release.
func minorIn(value any) uint {
	var name string
	switch value := value.(type) {
	case string:
		name = value
	case float64:
		// YAML reads an unquoted 1.31 as a number.
		name = fmt.Sprint(value)
	}
	match := releaseName.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	minor, _ := strconv.ParseUint(match[1], 10, 16)
	return uint(minor)
}

// releasesNamed returns the releases that a mapping names for the settings in it, with zero for one that cannot be read.
func (o object) releasesNamed() []uint {
	var named []uint
	for key, value := range o.Object {
		if slices.Contains(releaseKeys, key) || o.isVersionKey(key) && minorIn(value) != 0 {
			named = append(named, minorIn(value))
		}
	}
	if o.isKindCluster() {
		nodes, _ := o.Object["nodes"].([]any)
		for _, node := range nodes {
			fields, _ := node.(map[string]any)
			named = append(named, minorIn(fields["image"]))
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

var versionKey = regexp.MustCompile(`(?i)^(kubernetes|kube|k8s)[_.]?version$|^topology\.version$`)

// isVersionKey matches the key with which a chart's values, Rancher or a Cluster API topology name the release.
func (o object) isVersionKey(key string) bool {
	if !strings.HasSuffix(strings.ToLower(key), "version") {
		return false
	}
	value, _ := o.Object[key].(string)
	withParent := strings.Join(o.path[max(len(o.path)-1, 0):], "") + "." + key
	return versionKey.MatchString(key) || versionKey.MatchString(withParent) || k3sRelease.MatchString(value)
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
