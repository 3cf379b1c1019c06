package kubeadm

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/placeholder"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// usedName is a flag, feature gate or admission plugin that an argument gives to a component.
type usedName struct {
	kind releases.Kind
	name string
	// setting is a gate's value, as written.
	setting string
	arg     kubeadmconfig.Arg
}

var pluginLists = []string{"enable-admission-plugins", "disable-admission-plugins", "admission-control"}

// usedNames returns each argument's flag, followed by the gates or plugins in its value.
func usedNames(component string, args kubeadmconfig.Args) []usedName {
	var used []usedName
	for _, arg := range args {
		// config-invalid-value reports an argument without a name.
		if arg.Name == "" || placeholder.InArgument(arg.Name) {
			continue
		}
		used = append(used, usedName{kind: releases.Flag, name: arg.Name, arg: arg})
		switch {
		case placeholder.InArgument(arg.Value):
		case arg.Name == "feature-gates":
			used = append(used, gatesIn(arg)...)
		case component == kubeadmconfig.APIServer && slices.Contains(pluginLists, arg.Name):
			used = append(used, pluginsIn(arg)...)
		case arg.Name == string(releases.API), arg.Name == string(releases.Provider):
			for _, value := range gatesIn(arg) {
				value.kind = releases.Kind(arg.Name)
				if _, listed := releases.Lookup(component, value.kind, value.name); listed {
					used = append(used, value)
				}
			}
		}
	}
	return used
}

func gatesIn(arg kubeadmconfig.Arg) []usedName {
	var gates []usedName
	position := map[string]int{}
	for item := range strings.SplitSeq(arg.Value, ",") {
		name, setting, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), "kube:"))
		if name == "" {
			continue
		}
		// Of a gate that is set twice, the last counts.
		if _, seen := position[name]; !seen {
			position[name] = len(gates)
			gates = append(gates, usedName{kind: releases.Gate, name: name, arg: arg})
		}
		gates[position[name]].setting = strings.TrimSpace(setting)
	}
	return gates
}

// pluginsIn reads the list as the API server does: one line of CSV, in which a space is part of a name.
func pluginsIn(arg kubeadmconfig.Arg) []usedName {
	var plugins []usedName
	line, _, _ := strings.Cut(arg.Value, "\n")
	for item := range strings.SplitSeq(line, ",") {
		if name := strings.Trim(item, `"`); name != "" {
			plugins = append(plugins, usedName{kind: releases.Plugin, name: name, arg: arg})
		}
	}
	return plugins
}

var kindInWords = map[releases.Kind]string{
	releases.Flag: "flag", releases.Gate: "feature gate", releases.Plugin: "admission plugin",
	releases.API: "API version", releases.Provider: "built-in cloud provider",
}

// String is such as "the feature gate NodeSwap".
func (u usedName) String() string { return "the " + kindInWords[u.kind] + " " + text.Show(u.name) }
