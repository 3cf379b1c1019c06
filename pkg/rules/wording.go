package rules

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
)

// Worded returns the results as sentences that are safe to print.
func (results Results) Worded() Verdict {
	var verdict Verdict
	for _, result := range results {
		verdict = append(verdict, result.Worded())
	}
	return verdict
}

// Worded returns the result with its closing sentence, and without anything that looks like a key.
func (r Result) Worded() Finding {
	message := r.Message
	if r.Omitted > 0 {
		message = fmt.Sprintf("(%d more like this are not shown.) %s", r.Omitted, message)
	}
	if closing := r.closing(); closing != "" {
		message += " " + closing
	}
	return Finding{
		Rule: r.Rule, Action: r.Action, Waiver: r.Waiver,
		Object: text.Line(r.Object.Name), Field: text.Line(r.Field), Message: text.Line(message),
		Advice: text.Line(r.AdviceAndCommands()),
	}
}

// WhyAllowed is the sentence that explains a waiver. It is empty where the denial stands, or would but for audit mode.
func (r Result) WhyAllowed() string {
	switch r.Waiver {
	case AlreadyStored:
		return "Allowed, because this was already stored."
	case KubeadmWrote:
		if r.writer.isKubeOne() {
			return "Allowed, because KubeOne wrote it, and would carry on with its upgrade after a denial."
		}
		return "Allowed, because kubeadm wrote it and cannot roll back."
	case Overridden:
		return "Allowed by the override " + r.Override + "."
	case ExemptUser:
		return "Allowed, because " + text.Show(r.writer.User) + " is in exemptUsers."
	}
	return ""
}

// closing ends on the token or the command, with no full stop that could be copied along.
func (r Result) closing() string {
	// Setting the annotation replaces it, so the value names every token that the write needs.
	others := sets.List(sets.New(r.otherOverrides...).Insert(r.siblingOverrides...).Delete(r.Override))
	annotation := OverrideAnnotation + "=" + strings.Join(append([]string{r.Override}, others...), ",")
	switch {
	case r.WhyAllowed() != "" || r.Override == "":
		return r.WhyAllowed()
	case r.deletion:
		return "To delete it anyway, first annotate " + annotation
	case r.mayBeServer:
		return "To allow just this, annotate " + annotation +
			" or, to let all writes through, run: kubectl label namespace kube-system " + BypassLabel + "=true"
	}
	return "To allow it anyway, annotate " + annotation
}
