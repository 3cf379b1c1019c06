package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Every label takes its values from a fixed list, never from a request.
type counters struct {
	decisions, findings, errors, storedChanges *prometheus.CounterVec
	latched                                    prometheus.Counter
}

var waivers = []rules.Waiver{
	"", rules.AlreadyStored, rules.KubeadmWrote, rules.Overridden, rules.ExemptUser, rules.AuditMode,
}

// newCounters starts every series at zero, because increase() does not see a series appear.
func newCounters(refs []rules.Ref) counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	c := counters{
		storedChanges: counter("certlatch_stored_changes_total",
			"Changes of a guarded object that were stored, whatever the verdict.", "object"),
		decisions: counter("certlatch_decisions_total",
			"Requests about a guarded object, by outcome.", "object", "decision", "dry_run"),
		findings: counter("certlatch_findings_total",
			"Writes on which a rule fired, without dry runs.", "object", "rule", "action"),
		errors: counter("certlatch_errors_total",
			"Requests that could not be judged, and Events that could not be sent.", "kind"),
		latched: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "certlatch_latched_total", Help: "Writes by kubeadm in which the latch kept the stored etcd key pair.",
		}),
	}
	for _, kind := range []errorKind{badRequest, badObject, overload, panicked, eventRefused} {
		c.errors.WithLabelValues(string(kind))
	}
	for _, ref := range refs {
		c.storedChanges.WithLabelValues(ref.Name)
		for _, outcome := range []string{string(rules.Allow), string(rules.Warn), rules.WouldDeny, string(rules.Deny)} {
			c.decisions.WithLabelValues(ref.Name, outcome, "false")
		}
		for _, id := range rulesFor(ref.Kind) {
			c.findings.WithLabelValues(ref.Name, id, string(rules.Deny))
			for _, waiver := range waivers {
				c.findings.WithLabelValues(ref.Name, id, actionLabel(rules.Warn, waiver))
			}
		}
	}
	return c
}

func actionLabel(action rules.Action, waiver rules.Waiver) string {
	switch waiver {
	case "":
		return string(action)
	case rules.AuditMode:
		return rules.WouldDeny
	}
	return "waived_" + string(waiver)
}

func rulesFor(kind string) []string {
	var ids []string
	for _, group := range rules.Catalogue() {
		for _, info := range group.Rules {
			if group.Kind == kind {
				ids = append(ids, info.ID)
			}
		}
	}
	return ids
}
