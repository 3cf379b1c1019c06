package kubeadm

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// namesBuiltInProvider is true of an argument such as cloud-provider=gce.
func namesBuiltInProvider(arg kubeadmconfig.Arg) bool {
	provider, _ := releases.Lookup(kubeadmconfig.ControllerManager, releases.Provider, arg.Value)
	return arg.Name == string(releases.Provider) && provider.Until != 0
}

// whyProviderIsDisabled returns "" if the component still starts with a built-in cloud provider that it has.
func whyProviderIsDisabled(component string, minor uint, provider usedName, all []usedName) string {
	gates := releases.CloudProviderGates(component)
	disables := func(gate string) bool { return !mayBeFalse(gate, all) }
	if minor < releases.CloudProvidersDisabledSince || !slices.ContainsFunc(gates, disables) {
		return ""
	}
	return fmt.Sprintf("%s is disabled from 1.%d, unless feature-gates sets %s to false.",
		provider, releases.CloudProvidersDisabledSince, text.List(gates))
}

func mayBeFalse(gate string, all []usedName) bool {
	return slices.ContainsFunc(all, func(used usedName) bool {
		setting, err := strconv.ParseBool(used.setting)
		isFalse := used.kind == releases.Gate && used.name == gate && err == nil && !setting
		return isFalse || used.arg.Name == "feature-gates" && placeholder.InArgument(used.arg.Value)
	})
}
