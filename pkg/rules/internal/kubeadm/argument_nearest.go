package kubeadm

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the name that a misspelt one most likely stands for, or "" if none is close.
func nearest(misspelt string, names []string) string {
	misspelt = strings.ToLower(strings.Trim(misspelt, "- "))
	// It allows one typo in four letters, and three at most.
	best, fewest := "", min(len(misspelt)/4, 3)+1
	for _, name := range names {
		if max(len(name)-len(misspelt), len(misspelt)-len(name)) >= fewest {
			continue
		}
		edits := levenshtein.ComputeDistance(misspelt, strings.ToLower(name))
		if edits < fewest {
			best, fewest = name, edits
		}
	}
	return best
}
