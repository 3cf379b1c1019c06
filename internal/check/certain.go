package check

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
)

// isCertain reports whether a result holds however the placeholders are filled in, and whatever a patch is applied to.
func isCertain(result rules.Result, proposed files.Guarded) bool {
	switch {
	case proposed.IsPatch && result.Field != "immutable" && !strings.HasPrefix(result.Field, "metadata."):
		return false
	case result.Field == kubeadmconfig.Key:
		// It is about the text as a whole.
		return true
	case result.OnKey:
		// A misspelt key is ignored whatever its value.
		return proposed.Known.Keys() && !placeholder.InText([]byte(result.Field))
	case proposed.InConfigMap && result.OnPlaceholder:
		// Cluster API stores it as it is, and no tool renders it later.
		return true
	}
	for _, field := range result.RestsOn {
		if !proposed.Known.All(field) {
			return false
		}
	}
	return proposed.Known.Value(result.Field, result.Value)
}
