package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

const (
	overrideAnnotation = "certlatch.io/allow"
	// BypassLabel on the namespace kube-system takes the webhook out of the API server's path.
	BypassLabel = "certlatch.io/bypass"

	// A Secret can drop thousands of names in one write.
	maxFindingsPerRule = 10
)

// court turns the findings on one write into actions.
type court struct {
	policy Policy
	env    rule.Env
	writer Writer
	// kind is "" for a node, which has no annotations to override with.
	kind, object string
	overrides    []string
}

// charge is what one rule found.
type charge struct {
	id                                     string
	bindsKubeadm, againstServers, deletion bool
	// stored is what its state check finds on the stored object.
	findings, stored []rule.Finding
}

type identity struct{ field, value string }

func identify(f rule.Finding) identity { return identity{f.Field, f.Value} }

func (c *court) decide(ch charge) Verdict {
	seen, stored := sets.New[identity](), sets.New[identity]()
	for _, f := range ch.stored {
		stored.Insert(identify(f))
	}
	var denials, storedDenials, warnings []rule.Finding
	for _, f := range ch.findings {
		switch {
		case seen.Has(identify(f)):
		case cmp.Or(c.policy.Rules[ch.id], f.Level) == rule.Warn:
			warnings = append(warnings, f)
		case stored.Has(identify(f)):
			storedDenials = append(storedDenials, f)
		default:
			denials = append(denials, f)
		}
		seen.Insert(identify(f))
	}

	var verdict Verdict
	report := func(findings []rule.Finding, action Action, waiver Waiver, closing string) {
		for _, f := range findings[:min(len(findings), maxFindingsPerRule-len(verdict))] {
			verdict = append(verdict, Finding{ch.id, action, c.object, text.Line(f.Field), text.Line(f.Message + closing), waiver})
		}
	}
	if len(denials) > 0 {
		// Stored faults count too, so that the override still fits when all of them are stored.
		action, waiver, closing := c.sentence(ch, override(ch.id, slices.Concat(denials, storedDenials)))
		report(denials, action, waiver, closing)
	}
	report(storedDenials, Warn, AlreadyStored, " Allowed, because this was already stored.")
	report(warnings, Warn, "", "")
	if more := len(seen) - len(verdict); more > 0 {
		last := &verdict[len(verdict)-1]
		last.Message = fmt.Sprintf("(%d more like this are not shown.) %s", more, last.Message)
	}
	return verdict
}

// sentence decides on a rule's new denials, and returns the words that end their messages.
func (c *court) sentence(ch charge, override string) (Action, Waiver, string) {
	switch {
	case c.kind == "":
		return Deny, "", ""
	case c.kind == KindConfigMap && c.writer.isKubeadm() && !ch.bindsKubeadm && !c.policy.Kubeadm.DenyKubeadmWrites:
		return Warn, KubeadmWrote, " Allowed, because kubeadm wrote it and cannot roll back."
	case slices.Contains(c.overrides, override):
		return Warn, Overridden, " Allowed by the override " + override + "."
	case c.writer.User != "" && slices.Contains(c.policy.ExemptUsers, c.writer.User):
		return Warn, ExemptUser, " Allowed, because " + text.Show(c.writer.User) + " is in exemptUsers."
	}

	closing := " To allow it anyway, annotate "
	switch {
	case ch.deletion:
		closing = " To delete it anyway, first annotate "
	case ch.againstServers:
		closing = " To let all writes through, run: kubectl label namespace kube-system " + BypassLabel + "=true. To allow just this, annotate "
	}
	closing += overrideAnnotation + "=" + override
	if c.policy.Mode == Audit {
		return Warn, AuditMode, closing
	}
	return Deny, "", closing
}

// override returns the token that allows exactly these findings. Users store it, so it must not change between releases.
func override(id string, findings []rule.Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintf("%q=%q", f.Field, f.Value)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%s.%x", id, sum[:4])
}
