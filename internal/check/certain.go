package check

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/source/files"
	"github.com/certlatch/certlatch/pkg/rules"
)

// isCertain reports whether a result holds however the placeholders are filled in, and whatever a patch is applied to.
// minor is the release that it was judged for.
func isCertain(result rules.Result, proposed files.Guarded, minor uint) bool {
	switch {
	case proposed.IsPatch && result.Field != "immutable" && !strings.HasPrefix(result.Field, "metadata."):
		return false
	case result.Field == kubeadmconfig.Key, result.Object == rules.ClusterRef():
		// It is about the text as a whole, or about the cluster.
		return true
	case result.OnKey:
		// A misspelt key is ignored whatever its value.
		return proposed.Known.Keys() && !placeholder.InText([]byte(result.Field))
	case proposed.InConfigMap && result.OnPlaceholder:
		// Cluster API stores it as it is, and no tool renders it later.
		return true
	case placeholder.In(result.Value):
		return false
	case proposed.HasOption(result.Field):
		return true
	}
	for _, field := range append(otherFieldsOf(result, minor), result.RestsOn...) {
		if !proposed.Known.All(field) {
			return false
		}
	}
	return proposed.Known.Value(result.Field, result.Value)
}

// otherFieldsOf returns the fields on which this one finding depends, and not all findings of its rule.
func otherFieldsOf(result rules.Result, minor uint) []string {
	arguments, isProvider := strings.CutSuffix(result.Field, ".cloud-provider")
	provider, isBuiltIn := releases.Lookup(kubeadmconfig.ControllerManager, releases.Provider, result.Value)
	switch {
	case isProvider && isBuiltIn && !provider.EndedBy(minor):
		// The provider is only disabled, and a gate turns it on again.
		return []string{arguments + ".feature-gates"}
	case result.Field == "etcd.local" && strings.HasSuffix(result.Value, ".crt"):
		// kubeadm derives the paths of local etcd's certificates.
		return []string{"certificatesDir"}
	}
	return nil
}
