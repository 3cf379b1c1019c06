package facts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var now = time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)

const whole = `{"version":1,"time":"2026-12-01T00:00:00Z","directories":{"/ssl":{"complete":true,"unknown":["link.pem"],"files":{
	"key.pem":{},"valid.pem":{"expires":"2027-01-01T00:00:00Z"},"old.pem":{"expires":"2026-11-01T00:00:00Z"},"since.pem":{"expires":"2026-12-01T06:00:00Z"}}}}}`

func TestLookup(t *testing.T) {
	for file, want := range map[string]Presence{
		"/ssl/key.pem": Present, "/ssl//valid.pem": Present, "/ssl/old.pem": Expired, "/ssl/other.pem": Missing,
		"/ssl/since.pem": Unknown, "/ssl/link.pem": Unknown, "/ssl/below/a.pem": Unknown, "/pki/key.pem": Unknown, "key.pem": Unknown, "": Unknown,
	} {
		if _, got := ParseReport(whole).Lookup(file, now); got != want {
			t.Errorf("%s: got %d, want %d", file, got, want)
		}
	}
}

func TestAFaultyReportIsNoEvidence(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(whole, from, to, 1) }
	for name, annotation := range map[string]string{
		"absent": "", "cut off": whole[:len(whole)-2], "null": "null", "a list": "[]",
		"another version":  edit(`"version":1`, `"version":2`),
		"no time":          edit(`"time"`, `"when"`),
		"31 days old":      edit("2026-12-01T00", "2026-10-31T00"),
		"from the future":  edit("2026-12-01T00", "2026-12-02T00"),
		"oversized":        whole + strings.Repeat(" ", MaxReportBytes),
		"partial":          edit(`"complete":true,`, ""),
		"without its list": edit(`"files"`, `"file"`),
		"a wrong type":     edit(`"key.pem":{}`, `"key.pem":7`),
	} {
		if _, got := ParseReport(annotation).Lookup("/ssl/other.pem", now); got != Unknown {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestWhatDoesNotFitBecomesUnknown(t *testing.T) {
	report := Report{Version: ReportVersion, Time: now, Directories: map[string]Directory{
		"/large": {Complete: true, Files: map[string]File{}}, "/small": {Complete: true, Files: map[string]File{}},
	}}
	for n := range 1000 {
		report.Directories["/large"].Files[fmt.Sprintf("node-worker%04d.pem", n)] = File{Expires: now.AddDate(1, 0, 0)}
		report.Findings = append(report.Findings, ReportedFinding{Rule: "a-rule", Level: "warn", Field: "a.field"})
	}
	read := ParseReport(report.Encode())
	for file, want := range map[string]Presence{"/large/node-worker0000.pem": Present, "/large/node-worker0999.pem": Unknown, "/small/a.pem": Missing} {
		if _, got := read.Lookup(file, now); got != want {
			t.Errorf("%s: got %d, want %d", file, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(whole)
	f.Fuzz(func(t *testing.T, annotation string) {
		report := ParseReport(annotation)
		if _, presence := report.Lookup("/ssl/a.pem", now); presence == Missing && !report.Directories["/ssl"].Complete {
			t.Errorf("missing, by %s", annotation)
		}
	})
}

func TestWhatIsNewIsCutBeforeAnyFile(t *testing.T) {
	report := Report{Version: ReportVersion, Time: now, Keys: &Keys{Tokens: &Trust{Accepts: []string{"a"}}}, Directories: map[string]Directory{"/ssl": {Complete: true, Files: map[string]File{}}}}
	for n := range 125 {
		stem := fmt.Sprintf("node-master%03d", n)
		report.Directories["/ssl"].Files[stem+".pem"], report.Directories["/ssl"].Files[stem+"-key.pem"] = File{Expires: now, Key: stem + "-key.pem"}, File{}
		report.Names = append(report.Names, stem+".example.com")
	}
	warning := ReportedFinding{Rule: "manifest-drift", Level: "warn", Field: "kube-apiserver.yaml --v", Problem: strings.Repeat("a", 400)}
	for _, warnings := range []int{3, 60} {
		report.Findings = append(slices.Repeat([]ReportedFinding{warning}, warnings), ReportedFinding{Rule: "node-cert-unusable", Level: "deny"})
		read := ParseReport(report.Encode())
		if read.IsPartial() || len(read.Directories["/ssl"].Files) != 250 || read.Findings[0].Level != "deny" || read.Cut != (warnings == 60) || (read.Keys == nil) != read.Cut {
			t.Errorf("with %d warnings: %d files, cut: %t, %d findings", warnings, len(read.Directories["/ssl"].Files), read.Cut, len(read.Findings))
		}
	}
}

func TestOddNamesAndTimesAreMadeHarmless(t *testing.T) {
	report := ParseReport(strings.NewReplacer(`"key.pem"`, `"./key.pem":{},"../a.pem":{},"..":{},"key.pem"`, `00:00:00Z","dir`, `00:00:00+24:00","dir`).Replace(whole))
	if _, err := json.Marshal(report.Time); err != nil || len(report.Directories["/ssl"].Files) != 4 {
		t.Errorf("%v: %v", err, report.Directories)
	}
}

// Release 0.2.0 wrote this. Never change it.
func TestAReleasedReportOpensWhole(t *testing.T) {
	const released = `{"version":1,"time":"2026-12-01T00:00:00Z","directories":{"/ssl":{"files":{"a-key.pem":{},"a.pem":{"expires":"2027-12-01T00:00:00Z","key":"a-key.pem"}},` +
		`"unknown":["b.pem"],"complete":true}},"findings":[{"rule":"etcd-handshake","level":"deny","field":"etcd.external.endpoints","configDigest":"ee8d0903"}],"intervalSeconds":60}`
	if got := ParseReport(released).Encode(); got != released {
		t.Errorf("got %s", got)
	}
}
