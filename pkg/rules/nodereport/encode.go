package nodereport

import (
	"encoding/json"
	"maps"
	"slices"
)

// Encode returns the annotation. What does not fit is left out, and so becomes unknown.
func (r Report) Encode() string {
	r.Directories = maps.Clone(r.Directories)
	for {
		// Nothing in a Report can fail to encode, but for a year after 9999, which X.509 cannot express.
		data, _ := json.Marshal(r)
		if len(data) <= MaxBytes {
			return string(data)
		}
		r.shrink()
	}
}

// shrink halves the longest list.
func (r *Report) shrink() {
	longest, most := "", 0
	for _, dir := range slices.Sorted(maps.Keys(r.Directories)) {
		// The directory itself counts, so that an empty one can go too.
		if count := 1 + len(r.Directories[dir].Files) + len(r.Directories[dir].Unknown); count > most {
			longest, most = dir, count
		}
	}
	switch {
	case len(r.Findings) > most:
		r.Findings = r.Findings[:len(r.Findings)/2]
	case most <= 1:
		delete(r.Directories, longest)
	default:
		r.Directories[longest] = Directory{Files: firstHalfByPriority(r.Directories[longest].Files)}
	}
}

func firstHalfByPriority(files map[string]File) map[string]File {
	names := slices.Sorted(maps.Keys(files))
	slices.SortStableFunc(names, func(a, b string) int { return files[b].Priority - files[a].Priority })
	half := map[string]File{}
	for _, name := range names[:len(names)/2] {
		half[name] = files[name]
	}
	return half
}
