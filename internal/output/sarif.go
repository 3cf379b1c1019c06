package output

import (
	"io"
	"net/url"
	"path/filepath"

	"github.com/certlatch/certlatch/pkg/rules"
)

// object is one of SARIF's. They nest deeply and each is used once, so they have no types of their own.
type object = map[string]any

// SARIF prints the findings in SARIF 2.1.0, for code scanning.
func SARIF(w io.Writer, o Outcome) error {
	var descriptions []object
	for _, group := range rules.Catalogue() {
		for _, info := range group.Rules {
			descriptions = append(descriptions, object{
				"id": info.ID, "shortDescription": object{"text": info.Summary}, "help": object{"text": info.Doc},
			})
		}
	}
	results := []object{}
	for _, finding := range o.forJSON().Findings {
		place := object{"artifactLocation": object{"uri": fileURI(finding.File)}, "region": object{"startLine": finding.Line}}
		results = append(results, object{
			"ruleId": finding.Rule, "level": severity(finding.Action),
			"message":   object{"text": finding.Field + ": " + finding.Message},
			"locations": []object{{"physicalLocation": place}},
		})
	}
	return Encode(w, object{
		"version": "2.1.0",
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"runs":    []object{{"tool": object{"driver": object{"name": "certlatch", "rules": descriptions}}, "results": results}},
	})
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
	}
	return uri.String()
}
