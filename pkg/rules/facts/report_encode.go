package facts

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// Encode returns the annotation. What does not fit is left out, and so becomes unknown.
func (r Report) Encode() string {
	r.Directories, r.Findings = maps.Clone(r.Directories), slices.Clone(r.Findings)
	// Denials first, so that warnings are cut before them.
	slices.SortStableFunc(r.Findings, func(a, b ReportedFinding) int { return cmp.Compare(a.Level, b.Level) })
	for {
		// Nothing in a Report can fail to encode, but for a year after 9999, which X.509 cannot express.
		data, _ := json.Marshal(r)
		if len(data) <= MaxReportBytes {
			return string(data)
		}
		if !r.dropExtras() {
			r.shrink()
		}
	}
}

// dropExtras leaves out one of the parts on which no verdict on a write depends. It is false once they are all gone.
func (r *Report) dropExtras() bool {
	lastSentence := -1
	for i, finding := range r.Findings {
		if finding.Problem != "" {
			lastSentence = i
		}
	}
	switch {
	case lastSentence >= 0:
		for i := lastSentence / 2; i <= lastSentence; i++ {
			r.Findings[i].Problem = ""
		}
	case r.Kubelet != nil || r.Patches != nil || r.Etcd != nil:
		r.Kubelet, r.Patches, r.Etcd = nil, nil, nil
	case r.Names != nil:
		r.Names = nil
	case r.Keys != nil || r.Unseen != nil:
		r.Keys, r.Unseen, r.Cut = nil, nil, true
	case len(r.Findings) > fewFindings:
		r.Findings, r.Cut = r.Findings[:max(len(r.Findings)/2, fewFindings)], true
	default:
		return false
	}
	return true
}

// So many findings stay even at the cost of file names, so that a node with a fault never looks healthy.
const fewFindings = 5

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
		r.Findings, r.Cut = r.Findings[:len(r.Findings)/2], true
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
