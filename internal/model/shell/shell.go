// Package shell is the one place that prints commands. Those are certlatch's own, and kubectl on a guarded object.
// It has no way to print any other.
package shell

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

// Destination is the cluster that certlatch read. Every command names it, because the user's shell may be set to another.
type Destination struct {
	// Kubeconfigs are absolute paths. Without any, there is no cluster to point a command at.
	Kubeconfigs []string
	// Context and Policy may be empty.
	Context, Policy string
}

// Guarded is one of the objects in kube-system that certlatch guards.
type Guarded struct{ kind, name string }

// GuardedNamed returns false for any other name.
func GuardedNamed(name string) (Guarded, bool) {
	kind := map[string]string{"kubeadm-config": "configmap", "k3s-serving": "secret", "rke2-serving": "secret"}[name]
	return Guarded{kind, name}, kind != ""
}

// Fix returns the command that writes certlatch's repairs.
func (d Destination) Fix() string {
	command := d.program("certlatch fix --apply")
	if d.Policy != "" {
		command += " --policy " + Quote(d.Policy)
	}
	return command
}

// Annotate returns the command that sets annotations, as key=value, or removes them, as key-.
// With a resourceVersion it fails if the object has changed since.
func (d Destination) Annotate(object Guarded, resourceVersion string, changes ...string) string {
	command := d.kubectl("annotate --overwrite", object)
	if resourceVersion != "" {
		command += " --resource-version " + Quote(resourceVersion)
	}
	separator := " "
	if len(changes) > 1 {
		separator = " \\\n    "
	}
	for _, change := range changes {
		command += separator + Quote(change)
	}
	return command
}

// AddToAnnotation returns the command that puts one more item in front of what an annotation holds when it runs.
func (d Destination) AddToAnnotation(object Guarded, key, item string) string {
	path := "{.metadata.annotations." + strings.ReplaceAll(key, ".", `\.`) + "}"
	return d.Annotate(object, "", key+"="+item+",") + `"$(` + d.kubectl("get", object) + " -o jsonpath=" + Quote(path) + `)"`
}

// Patch returns the command that applies the JSON patch in a file.
func (d Destination) Patch(object Guarded, file string) string {
	return d.kubectl("patch", object) + " --type=json --patch-file " + Quote(file)
}

func (d Destination) kubectl(verb string, object Guarded) string {
	return d.program("kubectl") + " -n kube-system " + verb + " " + object.kind + " " + object.name
}

// program takes several kubeconfigs from the environment, because the flag takes one.
func (d Destination) program(command string) string {
	switch len(d.Kubeconfigs) {
	case 0:
	case 1:
		command += " --kubeconfig " + Quote(d.Kubeconfigs[0])
	default:
		command = "KUBECONFIG=" + Quote(strings.Join(d.Kubeconfigs, string(filepath.ListSeparator))) + " " + command
	}
	if d.Context != "" {
		command += " --context " + Quote(d.Context)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Quote returns a value as one word. Empty quotes break up what a CI runner would take for a command, and change nothing.
func Quote(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + text.Printable(strings.NewReplacer("'", `'\''`, "#", "#''").Replace(value)) + "'"
}
