package kubeadm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var argumentRemoved = rule.Rule[*ConfigMap]{
	Info: rule.Info{
		ID:      "argument-removed",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A component refuses a flag, feature gate or admission plugin that an earlier release had.",
		Doc: `A component exits on a name that its release no longer has, and on a feature gate that is locked to the other
value. kubeadm, k3s and RKE2 pass arguments on unchecked, so the upgrade fails half way. The rule also covers
local etcd, the kubelet, kube-proxy and RKE2's profile. A name that is only in a manifest is a warning, because
the upgrade drops it.

The new release's program answers "unknown flag" to a removed flag:

    kube-apiserver --cloud-provider=external --help

Do not upgrade while the name is set. Do not just remove a built-in cloud provider: its external controller
has to run first.

- Updating the ClusterConfiguration: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#updating-the-clusterconfiguration
- Reflecting the kubelet changes: https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/kubeadm-reconfigure/#reflecting-the-kubelet-changes
- Running cloud-controller-manager: https://kubernetes.io/docs/tasks/administer-cluster/running-cloud-controller/#running-cloud-controller-manager
- Configuration File (k3s): https://docs.k3s.io/installation/configuration#configuration-file
- Configuration File (RKE2): https://docs.rke2.io/install/configuration#configuration-file`,
		NamesRelease: true,
	},
	State: state(func(config *kubeadmconfig.Config, _ rule.Env) []rule.Finding {
		var findings []rule.Finding
		for _, component := range config.Components() {
			findings = append(findings, refused(config, component.Name, component.Args)...)
		}
		return findings
	}),
}

// RefusedArguments returns what argument-removed finds among a program's flags, for the configuration's release.
// The component is a static pod, the kubelet, kube-proxy or RKE2. A finding's Field is such as
// "kube-apiserver.yaml --cloud-provider" or "kubelet --cloud-config". Only a static pod's findings offer an edit.
func RefusedArguments(config *kubeadmconfig.Config, component string, flags map[string][]string) []rule.Finding {
	source := component
	if isStaticPod(component) {
		source += ".yaml"
	}
	var args kubeadmconfig.Args
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		name, values := strings.ReplaceAll(flag, "_", "-"), flags[flag]
		// These two take one value, so the last counts. The other flags whose values are judged take lists.
		if len(values) > 1 && (name == string(releases.Provider) || name == string(releases.Profile)) {
			values = values[len(values)-1:]
		}
		field := source + " --" + text.Show(flag)
		args = append(args, kubeadmconfig.Arg{Field: field, Name: name, Value: strings.Join(values, ",")})
	}
	return refused(config, component, args)
}

func isStaticPod(component string) bool { return kubeadmconfig.Sections[component] != "" }

func refused(config *kubeadmconfig.Config, component string, args kubeadmconfig.Args) []rule.Finding {
	minor, known := config.ComponentMinor(component)
	if !known {
		return nil
	}
	names := usedNames(component, args)
	var findings []rule.Finding
	for _, used := range names {
		reason := whyRefused(component, minor, used, names)
		if reason == "" {
			continue
		}
		findings = append(findings, rule.Finding{
			// The release is not part of the Value: a name that was refused before an edit is not that edit's fault.
			Level: rule.Deny, Field: used.arg.Field, Value: used.name,
			Problem: program(config, component, minor) + " would not start: " + reason,
			Plans:   plansForRefused(config, component, minor, used),
		})
	}
	return findings
}

// whyRefused returns "" if the component accepts the name. all are the names in all of its arguments.
func whyRefused(component string, minor uint, used usedName, all []usedName) string {
	entry, _ := used.entryIn(component)
	flag, _ := releases.Lookup(component, releases.Flag, used.arg.Name)
	setting, err := strconv.ParseBool(used.setting)
	// emulated-version brings back the locks of an earlier release.
	emulates := slices.ContainsFunc(all, func(other usedName) bool { return other.arg.Name == "emulated-version" })

	switch {
	case used.kind != releases.Flag && flag.EndedBy(minor):
		// The flag has a finding of its own.
		return ""
	case entry.EndedBy(minor):
		return fmt.Sprintf("%s was removed in %s.%s", used, releaseName(component, entry.Until), successorOf(component, entry))
	case entry.LockedIn(minor) && err == nil && setting != entry.LockedTo && !emulates:
		return fmt.Sprintf("%s is locked to %t from 1.%d.", used, entry.LockedTo, entry.LockedSince)
	case used.kind == releases.Provider && entry.Until != 0:
		return whyProviderIsDisabled(component, minor, used, all)
	}
	return ""
}

func plansForRefused(config *kubeadmconfig.Config, component string, minor uint, used usedName) []remedy.Plan {
	entry, _ := used.entryIn(component)
	switch {
	case namesBuiltInProvider(used.arg):
		return remedy.FirstOf(remedy.ExternalCloud)
	case !isStaticPod(component):
		return nil
	case entry.EndedBy(minor):
		return remedy.FirstOf(replaceRemoved(config, component, used, entry), remedy.CheckTheName)
	}
	return remedy.FirstOf(rewrite(config, component, used, ""), remedy.CheckTheName)
}

// program is such as "kube-scheduler 1.34". For etcd it also says where the version comes from.
func program(config *kubeadmconfig.Config, component string, minor uint) string {
	name := component + " " + releaseName(component, minor)
	if component != kubeadmconfig.Etcd {
		return name
	}
	if config.LocalEtcdImageTag != "" {
		return name + ", which etcd.local.imageTag names,"
	}
	kubernetes := config.Minor()
	if kubernetes > releases.Newest {
		name += " or newer"
	}
	return fmt.Sprintf("%s, which goes with Kubernetes 1.%d,", name, kubernetes)
}

func releaseName(component string, minor uint) string {
	if component == kubeadmconfig.Etcd {
		return fmt.Sprint("3.", minor)
	}
	return fmt.Sprint("1.", minor)
}

// successorOf returns a sentence with a space in front, or "" if the removed name has no successor.
func successorOf(component string, entry releases.Entry) string {
	switch {
	case entry.Successor == "":
		return ""
	case component == kubeadmconfig.Etcd:
		// The edit may be made several releases ahead, when a node that joins would still run an etcd that refuses it.
		return fmt.Sprintf(" Its successor is %s, which needs etcd %s or newer.", entry.Successor, releaseName(component, entry.Until-1))
	}
	return " Its successor is " + entry.Successor + "."
}

func replaceRemoved(config *kubeadmconfig.Config, component string, used usedName, entry releases.Entry) remedy.Step {
	successorIsGate := entry.Successor != strings.ToLower(entry.Successor)
	switch {
	case used.kind != releases.Flag:
		return rewrite(config, component, used, "")
	case successorIsGate:
		setting, _ := strconv.ParseBool(used.arg.Value)
		return remedy.AddGate(config, component, fmt.Sprintf("%s=%t", entry.Successor, setting), used.name)
	}
	return rewrite(config, component, used, entry.Successor)
}

// rewrite gives a flag, gate or plugin another name, or takes it out if that is empty.
func rewrite(config *kubeadmconfig.Config, component string, used usedName, name string) remedy.Step {
	switch {
	case used.kind != releases.Flag:
		return remedy.ReplaceItem(config, component, used.arg, used.name, name)
	case name == "":
		return remedy.RemoveArguments(config, component, used.name)
	}
	return remedy.MoveArgument(config, component, used.arg, component, name)
}

// ArgumentRemoved returns the rule, which also judges what a node runs with.
func ArgumentRemoved() rule.Rule[*ConfigMap] { return argumentRemoved }
