package rules

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
)

// Wording is a Result in words. Its text is safe to print.
type Wording struct {
	Rule   string `json:"rule"`
	Action Action `json:"action"`
	Object string `json:"object"`
	Field  string `json:"field"`
	// Message is the problem, the advice and the closing sentence. Advice is that part alone.
	Message string `json:"message"`
	Advice  string `json:"advice"`
	Waiver  Waiver `json:"-"`
}

// Detail returns the message with the rule's ID in front.
func (w Wording) Detail() string { return "[" + w.Rule + "] " + w.Message }

// String returns it as one self-contained line.
func (w Wording) String() string {
	line := w.Field + ": " + w.Detail()
	if w.Waiver == AuditMode {
		return "would deny: " + line
	}
	return line
}

// Worded returns the results as sentences that are safe to print.
func (results Results) Worded() []Wording {
	var all []Wording
	for _, result := range results {
		all = append(all, result.Worded())
	}
	return all
}

// Worded returns the result with its closing sentence, and without anything that looks like a key.
func (r Result) Worded() Wording {
	advice := strings.TrimSpace(text.Line(r.Advice) + " More: " + r.Page() + ".")
	message := strings.TrimSpace(text.Line(r.Problem) + " " + advice)
	if r.Omitted > 0 {
		message = fmt.Sprintf("(%d more like this are not shown.) %s", r.Omitted, message)
	}
	if closing := r.closing(); closing != "" {
		message += " " + text.Line(closing)
	}
	return Wording{
		Rule: r.Rule, Action: r.Action, Waiver: r.Waiver,
		Object: text.Line(r.Object.Name), Field: text.Line(r.Field), Message: message,
		Advice: advice,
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
		return "A server cannot add an override itself. To allow just this, annotate " + annotation
	}
	return "To allow it anyway, annotate " + annotation
}

// Page is the command that shows the rule's page.
func (r Result) Page() string { return "certlatch rules " + r.Rule }
