package check

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// isCertain reports whether a result holds however the placeholders are filled in, and whatever a patch is applied to.
func isCertain(result rules.Result, proposed files.Guarded) bool {
	switch {
	case proposed.IsPatch && result.Field != "immutable" && !strings.HasPrefix(result.Field, "metadata."):
		return false
	case result.Field == kubeadmconfig.Key:
		// It is about the text as a whole.
		return true
	case result.Rule == "config-ignored-field":
		// A misspelt key is ignored whatever its value.
		return !placeholder.InText([]byte(result.Field))
	case proposed.InConfigMap && isUnrenderedSAN(result):
		return true
	}
	for _, field := range alsoRestsOn(result) {
		if !proposed.Known.All(field) {
			return false
		}
	}
	return proposed.Known.Value(result.Field, result.Value)
}

// isUnrenderedSAN matches the warning about a name that Cluster API stores with its placeholder, and that no tool renders later.
func isUnrenderedSAN(result rules.Result) bool {
	return result.Rule == "config-invalid-value" && result.Level == rule.Warn &&
		strings.HasSuffix(result.Field, "SANs") && strings.Contains(result.Value, "{{")
}

// alsoRestsOn returns the fields that a result depends on besides its own.
func alsoRestsOn(result rules.Result) []string {
	switch result.Rule {
	case "file-not-mounted":
		component, _, _ := strings.Cut(result.Field, ".")
		return []string{component + ".extraVolumes", "certificatesDir", "etcd.external.caFile", kubeadmconfig.CertFileField, kubeadmconfig.KeyFileField}
	case "etcd-cert-key-mismatch":
		return []string{kubeadmconfig.CertFileField, kubeadmconfig.KeyFileField}
	case "etcd-topology-changed":
		return []string{"etcd.external"}
	}
	return nil
}
