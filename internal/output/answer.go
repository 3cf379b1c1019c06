package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// writeAnswer prints the answer before an upgrade: the verdict, each question, and then the findings.
func (o Outcome) writeAnswer(out *strings.Builder, paint func(rules.Action) string) {
	fmt.Fprintf(out, "%s\n\n", o.headline())
	o.writeQuestions(out)
	o.writeProblems(out, paint)

	if o.Cluster != nil {
		o.Cluster.writeInstallation(out)
		o.Cluster.writeNames(out, o.Destination)
	}
	writeNotChecked(out, slices.DeleteFunc(slices.Clone(o.NotChecked), func(entry rule.NotChecked) bool { return entry.IsInAnswer }))
	if !o.Answer.WithKubeadm {
		fmt.Fprintln(out, "certlatch does not check the images, the disk or the host.")
		return
	}
	if o.Answer.NeedsNodes {
		fmt.Fprintf(out, "The nodes' files and etcd show only on each control-plane node: sudo certlatch preflight --to %s\n", o.Answer.To)
	}
	fmt.Fprintln(out, "kubeadm's own preflight checks CoreDNS, the images, the disk and the host.")
}

func (o Outcome) headline() string {
	answer := o.Answer
	step := "Upgrade to " + answer.To
	if answer.From != "" && answer.From != answer.To {
		step = "Upgrade from " + answer.From + " to " + answer.To
	}
	denied, warned := o.count()
	verdict := string(answer.Verdict)
	if answer.Verdict == rules.Blocked {
		verdict += " by " + text.Count(denied, "finding")
	}
	if warned > 0 {
		verdict += ", with " + text.Count(warned, "warning")
	}

	open := 0
	for _, question := range answer.Questions {
		if len(question.NotSeen) > 0 {
			open++
		}
	}
	switch open {
	case 0:
		return fmt.Sprintf("%s: %s. All %d questions are answered.", step, verdict, len(answer.Questions))
	case 1:
		return fmt.Sprintf("%s: %s. 1 of %d questions is open.", step, verdict, len(answer.Questions))
	}
	return fmt.Sprintf("%s: %s. %d of %d questions are open.", step, verdict, open, len(answer.Questions))
}

func (o Outcome) writeQuestions(out *strings.Builder) {
	width := 0
	for _, question := range o.Answer.Questions {
		width = max(width, len(question.Text))
	}
	for _, question := range o.Answer.Questions {
		status, unseen := string(question.Status), ""
		if question.Status == rules.StatusBlocked {
			status = strings.ToUpper(status)
		}
		if len(question.NotSeen) > 0 {
			unseen = "could not see " + strings.Join(question.NotSeen, "; ")
		}
		if unseen != "" && question.Status != rules.StatusNotSeen {
			unseen = "also not seen: " + strings.Join(question.NotSeen, "; ")
		}
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("  %-9s %-*s  %s", status, width, question.Text, unseen), " "))
		for _, remark := range question.Remarks {
			fmt.Fprintf(out, "%14s%s\n", "", atLineStart(remark))
		}
	}
	fmt.Fprintln(out)
}
