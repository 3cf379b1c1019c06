package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Diff shows the change, and says how sure it is.
func (p *Plan) Diff() string {
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s %s, as stored\n+++ %[1]s %[2]s, repaired\n", p.Object.Kind, p.Object.Name)
	for _, repair := range p.Repairs {
		if repair.From == repair.To {
			continue
		}
		fmt.Fprintf(&out, "-%s: %s\n", repair.Field, text.Show(repair.From))
		if repair.To != "" {
			fmt.Fprintf(&out, "+%s: %s\n", repair.Field, text.Show(repair.To))
		}
	}
	switch {
	case p.Object.Kind == rules.KindSecret:
		out.WriteString("Servers cannot record these names, so their annotations go.\n")
	case slices.ContainsFunc(p.Repairs, func(repair rule.Repair) bool { return !repair.Proven }):
		out.WriteString("Inferred: kubeadm join gave this pair only to nodes that joined while it was stored.\n" +
			"Run certlatch preflight --publish on each control-plane node to know.\n")
	default:
		out.WriteString("Proven: every control-plane node reports this pair.\n")
	}
	return out.String()
}

// UndoCommand returns the shell command that applies the undo patch in a file. The webhook would deny
// bringing the fault back, so the command sets the override first and takes it away after.
// target holds the flags that name the cluster.
func (p *Plan) UndoCommand(target, file string) string {
	kubectl := "kubectl" + target + " -n kube-system "
	object := strings.ToLower(p.Object.Kind) + " " + p.Object.Name
	patch := kubectl + "patch " + object + " --type=json --patch-file " + text.ShellWord(file)
	if len(p.undoTokens) == 0 {
		return patch
	}

	annotate := kubectl + "annotate --overwrite " + object + " " + rules.OverrideAnnotation
	own := rules.OverridesIn(p.overrides)
	restore := annotate + "-"
	if len(own) > 0 {
		restore = annotate + "=" + strings.Join(own, ",")
	}
	return strings.Join([]string{annotate + "=" + strings.Join(append(own, p.undoTokens...), ","), patch, restore}, " &&\n  ")
}
