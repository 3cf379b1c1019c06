package files

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// fault is an error that remains however a template is rendered.
type fault string

func (f fault) Error() string { return string(f) }

var kubeadmKinds = []string{
	kubeadmconfig.Key, "InitConfiguration", "JoinConfiguration", "ResetConfiguration", "UpgradeConfiguration", "ClusterStatus",
}

var kindLine = regexp.MustCompile(`^kind: *["']?(\w+)`)

// misread returns an error for a document that is valid YAML, and that kubeadm would take for something else or ignore.
func (o object) misread() error {
	if len(o.path) > 0 || o.Object == nil {
		return nil
	}
	kind, apiVersion := o.anyCase("kind"), o.anyCase("apiVersion")
	if placeholder.In(kind) {
		return nil
	}
	line := 0
	for written := range bytes.Lines(o.in.text) {
		line++
		match := kindLine.FindSubmatch(written)
		if match == nil || string(match[1]) == kind || !isKubeadmKind(string(match[1])) && !isKubeadmKind(kind) {
			continue
		}
		line = o.in.lineInFile(line)
		if kind == "" {
			return fault(fmt.Sprintf("the document ends before its kind in line %d; its first line must not be indented", line))
		}
		return fault(fmt.Sprintf("the kind in line %d is followed by another in the same document; put --- between the two", line))
	}

	group, version, _ := strings.Cut(apiVersion, "/")
	_, isKnownVersion := releases.APIVersion(version)
	switch {
	case apiVersion == "v1" && kind == "" && o.has("data", kubeadmconfig.Key):
		return fault("it has a ConfigMap's data but no kind, as if truncated")
	case group == kubeadmconfig.Group && isKnownVersion && kind != "" && !isKubeadmKind(kind):
		return fault("kubeadm has no such kind; it has " + text.List(kubeadmKinds[:5]))
	case group != kubeadmconfig.Group && version != "" && isKubeadmKind(kind) && looksLikeKubeadmGroup(group):
		return fault("kubeadm's API group is " + kubeadmconfig.Group + ", not " + text.Show(group))
	}
	return nil
}

func isKubeadmKind(kind string) bool { return slices.Contains(kubeadmKinds, kind) }

// looksLikeKubeadmGroup tells a typo from another product's group. Several of those have a ClusterConfiguration too.
func looksLikeKubeadmGroup(group string) bool {
	const maxTypos, maxGroupBytes = 3, 253
	if placeholder.In(group) || len(group) > maxGroupBytes {
		return false
	}
	group = strings.ToLower(group)
	return strings.HasPrefix(group, "kubeadm") || strings.HasSuffix(group, ".config.k8s.io") ||
		levenshtein.ComputeDistance(group, kubeadmconfig.Group) <= maxTypos
}
