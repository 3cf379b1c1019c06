package kubeadm

import (
	"path"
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
		case slices.Contains(flagsWithKnownValues, releases.Kind(arg.Name)):
			used = append(used, knownValuesIn(component, arg)...)
		}
	}
	return used
}

var flagsWithKnownValues = []releases.Kind{releases.API, releases.Provider, releases.Profile}

// knownValuesIn returns those values of the argument that the table of releases has.
func knownValuesIn(component string, arg kubeadmconfig.Arg) []usedName {
	var known []usedName
	for _, value := range gatesIn(arg) {
		value.kind = releases.Kind(arg.Name)
		if _, listed := value.entryIn(component); listed {
			known = append(known, value)
		}
	}
	return known
}

// entryIn returns false for a name that the component has in no release.
func (u usedName) entryIn(component string) (releases.Entry, bool) {
	name := u.name
	// A key of runtime-config may name one resource, as in batch/v2alpha1/cronjobs.
	if u.kind == releases.API && strings.Count(name, "/") == 2 {
		name = path.Dir(name)
	}
	return releases.Lookup(component, u.kind, name)
}

// gatesIn reads a list such as A=true,B=false.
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
	releases.API: "API version", releases.Provider: "built-in cloud provider", releases.Profile: "profile",
}

// String is such as "the feature gate NodeSwap".
func (u usedName) String() string { return "the " + kindInWords[u.kind] + " " + text.Show(u.name) }
