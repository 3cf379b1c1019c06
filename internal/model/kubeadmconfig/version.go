package kubeadmconfig

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/certlatch/certlatch/internal/text"
)

// Group is kubeadm's API group.
const Group = "kubeadm.k8s.io"

// usualVersion is the one that kubeadm writes from 1.31.
const usualVersion = "v1beta4"

// NewestMinor is that of the newest kubeadm whose flags, gates and checks are known.
const NewestMinor = 34

// IsOfKnownVersion reports whether kubernetesVersion is a release up to NewestMinor.
func (c *Config) IsOfKnownVersion() bool {
	minor, ok := Minor(c.KubernetesVersion)
	return ok && minor <= NewestMinor
}

// IsNewerThanKnown reports whether kubernetesVersion is a release after NewestMinor.
func (c *Config) IsNewerThanKnown() bool {
	minor, _ := Minor(c.KubernetesVersion)
	return minor > NewestMinor
}

// apiVersions gives the Kubernetes minors at which some kubeadm reads each version.
// A kubeadm also manages the minor before its own.
var apiVersions = map[string]struct {
	schema      object
	first, last uint
}{
	"v1beta1": {v1beta2, 0, 21},
	"v1beta2": {v1beta2, 14, 26},
	"v1beta3": {v1beta3, 21, 36},
	"v1beta4": {v1beta4, 27, math.MaxUint},
	// A copy of v1beta4, from kubeadm 1.36.
	"v1": {v1beta4, 35, math.MaxUint},
}

// chooseSchema returns the shape that the document must have, or nil if kubeadm would not get that far.
func (c *Config) chooseSchema(root mapping) shape {
	apiVersion, kind := root.typeField("apiVersion"), root.typeField("kind")
	group, name, _ := strings.Cut(apiVersion, "/")
	known, isKnown := apiVersions[name]

	switch {
	case kind != "" && kind != Key:
		c.fail("kind", kind, "The first document's kind is "+text.Show(kind)+". Put the "+Key+" first.")
	case apiVersion == "":
		c.fail("apiVersion", "", "It is missing. Set it to the "+Group+" version that the text is written in.")
	case group == Group && isKnown:
		minor, ok := Minor(root.str("kubernetesVersion"))
		if ok && (minor < known.first || minor > known.last) {
			c.fail("apiVersion", apiVersion, fmt.Sprintf(
				"kubeadm 1.%d does not know %s. Convert the text with kubeadm config migrate.", minor, apiVersion))
		}
		return known.schema
	case group == Group && apiversion.CompareKubeAwareVersionStrings(name, usualVersion) > 0:
		c.leaveUnchecked("apiVersion", apiVersion, fmt.Sprintf(
			"%s is newer than this certlatch, which checked the fields that it knows from %s.", text.Show(apiVersion), usualVersion))
		return anything{}
	default:
		c.fail("apiVersion", apiVersion, "No supported kubeadm knows "+text.Show(apiVersion)+". Use a version such as "+Group+"/"+usualVersion+".")
	}
	return nil
}

// typeField reads apiVersion or kind, the only keys that kubeadm matches in any case.
// Of several spellings, the one that sorts last wins.
func (m mapping) typeField(name string) string {
	var winner string
	for key := range m {
		if spelling := scalar(key); strings.EqualFold(spelling, name) {
			winner = max(winner, spelling)
		}
	}
	if winner == "" || m[winner] == nil {
		return ""
	}
	return text.WithoutKey(scalar(m[winner]))
}

// A label such as stable-1.30, which kubeadm resolves online.
var releaseLabel = regexp.MustCompile(`^(latest|stable)(-[1-9](\.[1-9][0-9]?)?)?$`)

func withoutBucket(kubernetesVersion string) string {
	return strings.TrimPrefix(strings.TrimPrefix(kubernetesVersion, "release/"), "ci/")
}

// Release parses a kubernetesVersion. It returns nil for a label or a fault.
func Release(kubernetesVersion string) *version.Version {
	release, _ := version.ParseSemantic(withoutBucket(kubernetesVersion))
	return release
}

// Minor returns the x of a kubernetesVersion, or a kubelet's version, 1.x.y.
func Minor(kubernetesVersion string) (uint, bool) {
	rest, isV1 := strings.CutPrefix(strings.TrimPrefix(withoutBucket(kubernetesVersion), "v"), "1.")
	digits, _, hasPatch := strings.Cut(rest, ".")
	minor, err := strconv.ParseUint(digits, 10, 16)
	if !isV1 || !hasPatch || err != nil {
		return 0, false
	}
	return uint(minor), true
}
