package remedy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Edit is a change to kubeadm-config. Its words and the configuration that the gate judges are made together.
type Edit struct {
	config *kubeadmconfig.Config
	// id tells one edit from another. action completes "Do not ...", and says is the advice.
	id, action, says string
	// isGuess is true if no report shows that every node has its files. An upload may draw no new finding at all.
	setsPair, isGuess, isUpload bool
	repair, pairedRepair        Repair
}

func newEdit(config *kubeadmconfig.Config, action, says string, more ...any) Edit {
	return Edit{config: config, id: fmt.Sprint(says, more), action: action, says: says}
}

func (e Edit) refusal(s *Setting) string {
	if objection := s.fault.Gate.objection(e, s); objection != "" {
		return "Do not " + e.action + ": " + objection
	}
	return ""
}

func (e Edit) words(*Setting) string { return e.says }
func (e Edit) repairs() [2]Repair    { return [2]Repair{e.repair, e.pairedRepair} }

// Pair is etcd's client certificate and its key, as paths.
type Pair struct{ Cert, Key string }

// Basis is why every control-plane node is believed to have a pair.
type Basis int

// The bases, from the strongest.
const (
	Reported Basis = iota
	// Founders is the first node's pair, and FoundersProbably the same under a name that may be spelt otherwise.
	Founders
	FoundersProbably
	// Stored is the pair that an edit would replace, and Running the one with which this node's API server runs.
	Stored
	Running
)

// UsePair stores another pair in etcd.external. field is the half that the finding is about.
func UsePair(config *kubeadmconfig.Config, field string, to Pair, basis Basis, known facts.Facts) Edit {
	from := config.External
	repairs := []Repair{
		{kubeadmconfig.CertFileField, from.CertFile, to.Cert, basis == Reported},
		{kubeadmconfig.KeyFileField, from.KeyFile, to.Key, basis == Reported},
	}
	other := ", with its key "
	if field == kubeadmconfig.KeyFileField {
		repairs[0], repairs[1], other = repairs[1], repairs[0], ", with its certificate "
	}
	use, publish := text.Show(repairs[0].To)+other+text.Show(path.Base(repairs[1].To)), Publish{}.words(nil)
	e := Edit{
		config: config.WithEtcdPair(to.Cert, to.Key), id: fmt.Sprint(to, basis), action: "store " + text.Show(to.Cert) + " instead",
		setsPair: basis != Stored, isGuess: basis == Founders || basis == FoundersProbably,
	}
	switch basis {
	case Reported:
		e.says = "Use " + use + ". Every control-plane node reports that pair." + known.NoteOnDownControlPlane()
	case Founders:
		e.says = "Use " + use + ". That is the first node's pair, so the others probably have it. " + publish
	case FoundersProbably:
		e.says = "Use the first node's pair. It is probably " + text.Show(to.Cert) + ", but check the name on that node. " + publish
	case Stored:
		e.action = "go back to " + text.Show(repairs[0].To)
		e.says = "Keep " + text.Show(repairs[0].To) + ", which is stored now. " + publish
	case Running:
		e.action = "store the pair that runs here"
		e.says = UpgradeMovesIt.lead + " Otherwise store the pair that runs here in etcd.external, once you know that it works on every control-plane node."
	}
	if basis <= Founders {
		e.repair, e.pairedRepair = repairs[0], repairs[1]
	}
	return e
}

// RemoveArguments takes whole arguments away from a component.
func RemoveArguments(config *kubeadmconfig.Config, component string, names ...string) Edit {
	for _, name := range names {
		config = config.WithArg(component, name)
	}
	return newEdit(config, "remove it", "Remove the "+text.ByCount(names, "argument", "arguments "+text.List(names))+".", component, names)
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
		return newEdit(edited, "remove it", "Remove "+text.Show(from)+" from "+arg.Name+".", component)
	}
	return newEdit(edited, "write "+to, "If you meant "+to+", write that in its place.", component, from)
}

// MoveArgument gives an argument another name, or to another component.
func MoveArgument(config *kubeadmconfig.Config, component string, arg kubeadmconfig.Arg, toComponent, toName string) Edit {
	moved := config.WithArg(component, arg.Name).WithArg(toComponent, toName, arg.Value)
	if toComponent == component {
		return newEdit(moved, "rename it to "+toName, "If you meant "+toName+", rename it to that.", component, arg.Name)
	}
	return newEdit(moved, "move it", "It is one of "+toComponent+"'s, and belongs in "+kubeadmconfig.Sections[toComponent]+".extraArgs.", component, arg.Name)
}

// AddGate puts a setting such as KMSv1=true into a component's feature-gates, and takes away the argument that it replaces.
func AddGate(config *kubeadmconfig.Config, component, setting, replaces string) Edit {
	gates := strings.Join(append(config.ArgsOf(component).Values("feature-gates"), setting), ",")
	return newEdit(config.WithArg(component, replaces).WithArg(component, "feature-gates", gates),
		"move it", "Remove it, and put "+text.Show(setting)+" in the argument feature-gates.", component)
}

// KeepArgument stores what one node runs with, for all nodes.
func KeepArgument(config *kubeadmconfig.Config, component, name string, values ...string) Edit {
	section := kubeadmconfig.Sections[component] + ".extraArgs, unless a kubeadm patch sets it."
	says := "To keep it, store " + text.Show(name) + " with that value in " + section
	if len(values) > 1 {
		says = "To keep it, store one " + text.Show(name) + " entry for each value in " + section + " Do not join them with a comma."
	}
	if slices.ContainsFunc(values, path.IsAbs) {
		says = "First make sure that every control-plane node has what it names, because all of them would get it. " + says
	}
	return newEdit(config.WithArg(component, name, values...), "store it", says, values)
}

// AddVolume stores a mount.
func AddVolume(config *kubeadmconfig.Config, component string, mount kubeadmconfig.Mount) Edit {
	return newEdit(config.WithVolume(component, mount), "store it",
		"Add "+text.Show(mount.HostPath)+" to "+kubeadmconfig.Sections[component]+".extraVolumes, unless a kubeadm patch mounts it.")
}

// SetField stores one value, which every control-plane node will get.
func SetField(config *kubeadmconfig.Config, field, value string) Edit {
	return newEdit(config.WithField(field, value), "store it", "If that is right for every control-plane node, store "+text.Show(value)+" as "+field+".")
}

// Upload stores this node's configuration file.
type Upload struct{}

func (Upload) refusal(s *Setting) string {
	// The API server keeps whole seconds.
	if s.Node == nil || s.Node.FileConfig == nil || s.Node.StoredWritten.IsZero() || !s.Node.FileModified.After(s.Node.StoredWritten.Add(time.Second)) {
		return "Do not upload it: the stored configuration may be the newer one."
	}
	// kubeadm stores only what it understood, and adds the port.
	uploaded := *s.Node.FileConfig
	uploaded.Ignored = nil
	if kubeadmconfig.SameEndpoint(uploaded.ControlPlaneEndpoint, s.Node.Config.ControlPlaneEndpoint) {
		uploaded.ControlPlaneEndpoint = s.Node.Config.ControlPlaneEndpoint
	}
	return Edit{config: &uploaded, id: "upload", action: "upload it as it is", isUpload: true}.refusal(s)
}

func (Upload) words(*Setting) string {
	return "The file is the newer one, so if it is right, upload it. With kubespray from 2.27.1, the inventory must have the change too."
}

func (Upload) script(*Setting) shell.Script {
	return shell.Script{{"kubeadm", "init", "phase", "upload-config", "kubeadm", "--config", node.ConfigFilePath}}
}
