package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/text"
)

func (o object) isKindCluster() bool { return strings.HasPrefix(o.GetAPIVersion(), "kind.x-k8s.io/") }

// isKindPatch reports whether this is an item of kubeadmConfigPatches, which kind must be able to parse.
func (l location) isKindPatch() bool {
	return len(l.path) >= 2 && l.path[len(l.path)-2] == "kubeadmConfigPatches"
}

// patchableKinds are the documents to which kind applies a patch.
var patchableKinds = append(slices.Clone(kubeadmKinds), "KubeletConfiguration", "KubeProxyConfiguration")

// addKindPatch takes a patch without placeholders. Unlike in any other string, a fault in it is an error.
func (s *search) addKindPatch(patch []byte, at location) error {
	if strings.TrimSpace(string(patch)) == "" {
		return nil
	}
	err := s.read(patch, &at, func(inner *search, o object) error {
		if isMisspeltKind(o.GetKind()) {
			return errors.New("kind applies it to nothing, because no document of kubeadm's has that kind")
		}
		return inner.addNested(o)
	})
	if err != nil {
		return fault(fmt.Sprintf("the patch in line %d: %s", at.line(), text.Line(err.Error())))
	}
	return nil
}

// isMisspeltKind is false for a kind that is unlike any known one, because a later kubeadm may have it.
func isMisspeltKind(kind string) bool {
	const maxTypos, maxKindBytes = 3, 63
	if slices.Contains(patchableKinds, kind) || len(kind) > maxKindBytes || placeholder.In(kind) {
		return false
	}
	return slices.ContainsFunc(patchableKinds, func(known string) bool {
		isCutShort := kind != "" && strings.HasPrefix(known, kind)
		return isCutShort || levenshtein.ComputeDistance(strings.ToLower(kind), strings.ToLower(known)) <= maxTypos
	})
}
