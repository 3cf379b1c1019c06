package kubeadm

import "strings"

// nearest returns the name that a misspelt one most likely stands for, and false if none is close.
func nearest(misspelt string, names []string) (string, bool) {
	misspelt = strings.ToLower(strings.Trim(misspelt, "- "))
	// One slip in four letters, and three at most.
	best, fewest := "", min(len(misspelt)/4, 3)+1
	for _, name := range names {
		if max(len(name)-len(misspelt), len(misspelt)-len(name)) >= fewest {
			continue
		}
		if edits := editDistance(misspelt, strings.ToLower(name)); edits < fewest {
			best, fewest = name, edits
		}
	}
	return best, best != ""
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal = row[j+1]
			row[j+1] = min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
