package output

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// object is one of SARIF's. They nest deeply and each is used once, so they have no types of their own.
type object = map[string]any

// SARIF prints the findings in SARIF 2.1.0, for code scanning. A file that was skipped or unreadable gets a notification.
func SARIF(w io.Writer, o Outcome) error {
	printable := o.forJSON()
	results := []object{}
	for _, finding := range printable.Findings {
		place := object{"artifactLocation": object{"uri": fileURI(finding.File)}, "region": object{"startLine": finding.Line}}
		results = append(results, object{
			"ruleId": finding.Rule, "level": severity(finding.Action),
			"message":   object{"text": finding.Field + ": " + finding.Message},
			"locations": []object{{"physicalLocation": place}},
		})
	}
	notifications := []object{}
	for i, entry := range printable.NotChecked {
		notifications = append(notifications, notification("note", o.NotChecked[i].Subject, entry.Reason+" "+entry.Remedy))
	}
	for _, failure := range printable.Errors {
		notifications = append(notifications, notification("error", failure.File, failure.Message))
	}
	return Encode(w, object{
		"version": "2.1.0",
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "certlatch", "rules": sarifRules()}},
			"invocations": []object{{"executionSuccessful": len(o.Failures) == 0, "toolExecutionNotifications": notifications}},
			"results":     results,
		}},
	})
}

func notification(level, file, message string) object {
	n := object{"level": level, "message": object{"text": message}}
	if file != "" {
		n["locations"] = []object{{"physicalLocation": object{"artifactLocation": object{"uri": fileURI(file)}}}}
	}
	return n
}

// GitHub requires a fullDescription, and takes no longer one.
const maxDescriptionBytes = 1024

func sarifRules() []object {
	var descriptions []object
	for _, info := range rules.All() {
		opening, _, _ := strings.Cut(info.Doc, "\n\n")
		full := info.Summary + " " + strings.ReplaceAll(opening, "\n", " ")
		descriptions = append(descriptions, object{
			"id":               info.ID,
			"shortDescription": object{"text": info.Summary},
			"fullDescription":  object{"text": text.Clip(full, maxDescriptionBytes)},
			"help":             object{"text": info.Doc},
		})
	}
	return descriptions
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
	}
	return uri.String()
}
