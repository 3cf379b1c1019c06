// Package nodereport is what a control-plane node says of its own etcd files, in an annotation on its Node.
// A report holds names, dates and rule IDs, and never a file's content.
package nodereport

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"time"
)

const (
	// Annotation on a Node holds its Report as JSON.
	Annotation = "certlatch.io/node-report"
	// Version is that of the format. A reader takes a report of any other for none.
	Version = 1
	// MaxBytes bounds the annotation.
	MaxBytes = 16 << 10
	// MaxAge is how long a report counts.
	MaxAge = 30 * 24 * time.Hour
	// A report from further in the future comes from a wrong clock, which also misjudges expiry.
	maxClockSkew = time.Hour
)

// Report is one node's. A nil one knows nothing.
type Report struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Directories are those that hold a configured etcd file, by path.
	Directories map[string]Directory `json:"directories"`
	// Findings are preflight's. They hold for as long as the configuration's etcd files have the digest JudgedFiles.
	Findings    []Finding `json:"findings,omitempty"`
	JudgedFiles string    `json:"judgedFiles,omitempty"`
}

// Directory lists the names that resolve to a regular file. One that does not exist is complete and empty.
type Directory struct {
	Files map[string]File `json:"files"`
	// Unknown are the names that the reporter could not follow or read.
	Unknown []string `json:"unknown,omitempty"`
	// Complete is true if a name that is in neither list is missing.
	Complete bool `json:"complete"`
}

// File is zero for anything but a certificate.
type File struct {
	Expires time.Time `json:"expires,omitzero"`
	// Key names the file beside it that holds its key. It is set only on a client certificate from the configured CA.
	Key string `json:"key,omitempty"`
}

// Finding is one of preflight's, without its message.
type Finding struct {
	Rule  string `json:"rule"`
	Level string `json:"level"`
	Field string `json:"field"`
}

// Parse returns nil for an annotation that is absent, too large, unreadable or of another version.
func Parse(annotation string) *Report {
	var report Report
	if len(annotation) > MaxBytes || json.Unmarshal([]byte(annotation), &report) != nil || report.Version != Version {
		return nil
	}
	return &report
}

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
		files, half := r.Directories[longest].Files, Directory{Files: map[string]File{}}
		for _, name := range slices.Sorted(maps.Keys(files))[:len(files)/2] {
			half.Files[name] = files[name]
		}
		r.Directories[longest] = half
	}
}

// CountsAt reports whether there is a report, and whether it is recent enough to be evidence.
func (r *Report) CountsAt(now time.Time) bool {
	return r != nil && now.Sub(r.Time) <= MaxAge && r.Time.Sub(now) <= maxClockSkew
}

// Presence is what a report says of one path.
type Presence int

// Only Missing and Expired are evidence against a path.
const (
	Unknown Presence = iota
	Present
	Missing
	Expired
)

// Lookup says whether the node has a file.
func (r *Report) Lookup(file string, now time.Time) (File, Presence) {
	if !r.CountsAt(now) {
		return File{}, Unknown
	}
	directory, name := r.Directories[path.Dir(path.Clean(file))], path.Base(path.Clean(file))
	entry, listed := directory.Files[name]
	switch {
	case !listed && directory.Complete && directory.Files != nil && !slices.Contains(directory.Unknown, name):
		return entry, Missing
	case !listed:
		return entry, Unknown
	case entry.Expires.IsZero() || entry.Expires.After(now):
		return entry, Present
	case entry.Expires.After(r.Time):
		// It was valid when the node looked, and may have been renewed since.
		return entry, Unknown
	}
	return entry, Expired
}
