package remedy

import (
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// RemoveArguments takes whole arguments away from a component.
func RemoveArguments(config *kubeadmconfig.Config, component string, names ...string) Edit {
	for _, name := range names {
		config = config.WithArg(component, name)
	}
	advice := "Remove the " + text.ByCount(names, "argument", "arguments "+text.List(names)) + "."
	return newEdit(config, "remove it", advice, component, names)
}

// ReplaceItem puts another gate or plugin in the place of one in an argument's list, or removes it if to is empty.
func ReplaceItem(config *kubeadmconfig.Config, component string, arg kubeadmconfig.Arg, from, to string) Edit {
	var items []string
	for item := range strings.SplitSeq(arg.Value, ",") {
		name, _, _ := strings.Cut(item, "=")
		if strings.TrimPrefix(strings.Trim(name, ` "`), "kube:") != strings.TrimSpace(from) {
			items = append(items, item)
		} else if to != "" {
			items = append(items, to+item[len(name):])
		}
	}
	edited := config.WithArg(component, arg.Name, strings.Join(items, ","))
	if to == "" {
		return newEdit(edited, "remove it", "Remove "+text.Show(from)+" from the list.", component, arg.Name)
	}
	return newEdit(edited, "write "+to, "If you meant "+to+", write that in its place.", component, from)
}

// MoveArgument gives an argument another name, or to another component.
func MoveArgument(config *kubeadmconfig.Config, component string, arg kubeadmconfig.Arg, toComponent, toName string) Edit {
	moved := config.WithArg(component, arg.Name).WithArg(toComponent, toName, arg.Value)
	if toComponent == component {
		return newEdit(moved, "rename it to "+toName, "If you meant "+toName+", rename it to that.", component, arg.Name)
	}
	advice := "It is a flag of " + toComponent + ", so move it to that component's arguments."
	return newEdit(moved, "move it", advice, component, arg.Name)
}

// AddGate puts a setting such as KMSv1=true into a component's feature-gates, and takes away the argument that it replaces.
func AddGate(config *kubeadmconfig.Config, component, setting, replaces string) Edit {
	gates := strings.Join(append(config.ArgsOf(component).Values("feature-gates"), setting), ",")
	return newEdit(config.WithArg(component, replaces).WithArg(component, "feature-gates", gates),
		"move it", "Remove it, and put "+text.Show(setting)+" in the argument feature-gates.", component)
}
