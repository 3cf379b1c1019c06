package facts

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/pkiname"
)

const (
	// ReportAnnotation on a Node holds its Report as JSON.
	ReportAnnotation = "certlatch.io/node-report"
	// ReportVersion is that of the format. A reader takes a report of any other for none.
	ReportVersion = 1
	// MaxReportBytes bounds the annotation.
	MaxReportBytes = 16 << 10
	// MaxReportAge is how long a report counts.
	MaxReportAge = 30 * 24 * time.Hour
	// RefreshAfter is when a running reporter writes an unchanged report again, so that its age shows that the reporter lives.
	RefreshAfter = 24 * time.Hour
	// lapseNotice leaves time to publish again before a report stops counting.
	lapseNotice = 5 * 24 * time.Hour
	// A report from further in the future comes from a wrong clock, which also misjudges expiry.
	maxClockSkew = time.Hour
)

// Report is what a control-plane node says of its files: names, dates, findings and digests, and never a key.
// A nil one knows nothing.
type Report struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Directories are those that hold a configured etcd file, by path.
	Directories map[string]Directory `json:"directories"`
	Findings    []ReportedFinding    `json:"findings,omitempty"`
	// IntervalSeconds is set by a reporter that keeps running, and is how often it looks.
	IntervalSeconds float64 `json:"intervalSeconds,omitempty"`

	// The rest is absent from the reports of release 0.2.0.
	Keys *Keys `json:"keys,omitempty"`
	// Names are those in the API server's certificate.
	Names []string `json:"names,omitempty"`
	// Expires is when the first certificate expires that a component uses, and that does not rotate by itself.
	Expires time.Time `json:"expires,omitzero"`
	// Unseen are the files that the reporter had to check, and could not read.
	Unseen []string `json:"unseen,omitempty"`
	// Cut is true if keys or findings were left out to make the report fit.
	Cut bool `json:"cut,omitempty"`

	// The rest is absent from the reports of release 0.4.0. Each is nil where the reporter did not see it.
	Patches *Patches  `json:"patches,omitempty"`
	Kubelet *Kubelet  `json:"kubelet,omitempty"`
	Etcd    *EtcdLook `json:"etcd,omitempty"`
}

// EtcdLook says that the reporter read etcd's members and alarms.
type EtcdLook struct {
	// Nodes are the control-plane Nodes with which it compared the members of stacked etcd.
	Nodes []string `json:"nodes,omitempty"`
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
	// Refused is true if etcd refused this certificate.
	Refused bool `json:"refused,omitempty"`
	// Priority decides which names stay where not all fit. The highest do.
	Priority int `json:"-"`
}

// ReportedFinding is one of preflight's, without its advice.
type ReportedFinding struct {
	Rule  string `json:"rule"`
	Level string `json:"level"`
	Field string `json:"field"`
	// ConfigDigest is that of the part of the configuration that it rests on.
	ConfigDigest string `json:"configDigest"`
	// Problem is what the node saw, and KeyOf ties a key's finding to its certificate's. Either may be absent.
	Problem string `json:"problem,omitempty"`
	KeyOf   string `json:"keyOf,omitempty"`
	// Files are those at fault. Like StopsUpgrade, it is absent from the reports of release 0.3.0.
	Files        []string `json:"files,omitempty"`
	StopsUpgrade bool     `json:"stopsUpgrade,omitempty"`
	// The rest is absent from the reports of release 0.4.0. FromMinor limits StopsUpgrade to that release and later ones.
	StopsJoin bool `json:"stopsJoin,omitempty"`
	FromMinor uint `json:"fromMinor,omitempty"`
}

// ParseReport returns nil for an annotation that is absent, too large, unreadable or of another version.
func ParseReport(annotation string) *Report {
	var report Report
	if len(annotation) > MaxReportBytes || json.Unmarshal([]byte(annotation), &report) != nil || report.Version != ReportVersion {
		return nil
	}
	// An offset such as +24:00 can be read, but not written again.
	report.Time = report.Time.UTC()
	if year := report.Time.Year(); year < 0 || year > 9999 {
		return nil
	}
	for _, directory := range report.Directories {
		maps.DeleteFunc(directory.Files, func(name string, _ File) bool { return !IsName(name) })
	}
	return &report
}

// IsName reports whether a name is one element of a path. Any other could count twice, or lead to another directory.
func IsName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// CountsAt reports whether there is a report, and whether it is recent enough to be evidence.
func (r *Report) CountsAt(now time.Time) bool {
	return r != nil && now.Sub(r.Time) <= MaxReportAge && r.Time.Sub(now) <= maxClockSkew
}

// OverdueAt reports whether there is a report that should have been replaced by now: its reporter has stopped,
// or it is about to lapse, or it no longer counts.
func (r *Report) OverdueAt(now time.Time) bool {
	if r == nil {
		return false
	}
	age := now.Sub(r.Time)
	hasStopped := r.IntervalSeconds > 0 && (age-RefreshAfter-maxClockSkew).Seconds() > r.IntervalSeconds
	return hasStopped || age > MaxReportAge-lapseNotice || !r.CountsAt(now)
}

// IsPartial reports whether names were left out, so that the report cannot show that a file is missing.
func (r *Report) IsPartial() bool {
	for _, directory := range r.Directories {
		if !directory.Complete {
			return true
		}
	}
	return false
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

// Doubt says what speaks against a file of which Lookup knows nothing, or is empty. That is too weak to deny on, and
// strong enough to stop a write. It ends a sentence that starts with the node's name.
func (r *Report) Doubt(file string, now time.Time) string {
	if r == nil {
		return ""
	}
	switch entry, then := r.Lookup(file, r.Time); {
	case then == Missing && !r.CountsAt(now):
		return "lacked it in its last report, of " + r.Time.Format(time.DateOnly)
	case then != Unknown && !entry.Expires.IsZero() && !entry.Expires.After(now):
		return "reported that its copy would expire on " + entry.Expires.UTC().Format(time.DateOnly)
	}
	return ""
}

// HasUnusablePair reports whether the node had etcd's client pair when it last looked, and found fault with it.
func (r *Report) HasUnusablePair(etcd *kubeadmconfig.ExternalEtcd) bool {
	cert, certPresence := r.Lookup(etcd.CertFile, r.Time)
	_, keyPresence := r.Lookup(etcd.KeyFile, r.Time)
	_, caPresence := r.Lookup(etcd.CAFile, r.Time)
	// A node names the key of every sound client certificate, if it could read the CA and the two names go together.
	certName, keyName := pkiname.Parse(etcd.CertFile), pkiname.Parse(etcd.KeyFile)
	shouldNameKey := certPresence == Present && keyPresence == Present && caPresence == Present && certName.Dir == keyName.Dir && certName.Stem == keyName.Stem
	return cert.Refused || shouldNameKey && cert.Key == ""
}
