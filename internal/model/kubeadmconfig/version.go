package kubeadmconfig

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// Group is kubeadm's API group.
const Group = "kubeadm.k8s.io"

// IsNewerThanKnown reports whether kubernetesVersion is a release after releases.Newest.
func (c *Config) IsNewerThanKnown() bool {
	minor, _ := Minor(c.KubernetesVersion)
	return minor > releases.Newest
}

// HasV1beta4Form reports whether the text is in v1beta4 or a later version. Only there can an argument be repeated.
func (c *Config) HasV1beta4Form() bool {
	// Comparing is slow, so the two usual versions go without.
	if c.APIVersion == "v1beta3" || c.APIVersion == "v1beta4" {
		return c.APIVersion == "v1beta4"
	}
	return apiversion.CompareKubeAwareVersionStrings(c.APIVersion, "v1beta4") >= 0
}

var etcdTag = regexp.MustCompile(`^v?3\.([0-9]{1,2})\.[0-9]`)

// ComponentMinor returns the minor of a component's program: the x of 1.x, or for etcd of 3.x.
// It returns false where a label or an image tag does not tell.
func (c *Config) ComponentMinor(component string) (uint, bool) {
	minor, ok := Minor(c.KubernetesVersion)
	switch {
	case component != Etcd:
		return minor, ok
	case c.LocalEtcdImageTag == "":
		return releases.Etcd(minor), ok
	}
	match := etcdTag.FindStringSubmatch(c.LocalEtcdImageTag)
	if match == nil {
		return 0, false
	}
	tagged, _ := strconv.ParseUint(match[1], 10, 16)
	return uint(tagged), true
}

// chooseSchema returns the shape that the document must have, or nil if kubeadm would not get that far.
func (c *Config) chooseSchema(root mapping) shape {
	apiVersion, kind := root.typeField("apiVersion"), root.typeField("kind")
	group, name, _ := strings.Cut(apiVersion, "/")
	span, isKnown := releases.APIVersion(name)
	c.APIVersion = name

	minor, hasMinor := Minor(root.str("kubernetesVersion"))
	if !hasMinor {
		minor = releases.Newest
	}
	usual := releases.StoredAPIVersion(minor)
	useUsual := "Write the text in " + Group + "/" + usual + "."

	switch {
	case kind != "" && kind != Key:
		c.fail("kind", kind, "The first document's kind is "+text.Show(kind)+".", "Put the "+Key+" first.")
	case apiVersion == "":
		c.fail("apiVersion", "", "It is missing.", "Set it to the "+Group+" version that the text is written in.")
	case group == Group && isKnown:
		if hasMinor && !span.Has(minor) {
			advice := useUsual
			if span.EndedBy(minor) {
				advice = MigrateAdvice(span)
			}
			c.fail("apiVersion", apiVersion, fmt.Sprintf("kubeadm 1.%d does not know %s.", minor, apiVersion), advice)
		}
		return schemas[name]
	case group == Group && c.HasV1beta4Form():
		c.leaveUnchecked("apiVersion", apiVersion,
			text.Show(apiVersion)+" is newer than this certlatch, which checked the fields that it knows from v1beta4.",
			"A newer certlatch can check the rest.")
		return anything{}
	default:
		c.fail("apiVersion", apiVersion, "No supported kubeadm knows "+text.Show(apiVersion)+".", useUsual)
	}
	return nil
}

// MigrateAdvice names the last kubeadm that can convert an API version.
func MigrateAdvice(span releases.Span) string {
	last := span.Until - 1
	newer := releases.StoredAPIVersion(last)
	return fmt.Sprintf("Convert the text to %s with kubeadm config migrate, using kubeadm 1.%d.", newer, last)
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

// Minor is that of kubernetesVersion, or zero if that is no version number.
func (c *Config) Minor() uint {
	minor, _ := Minor(c.KubernetesVersion)
	return minor
}
