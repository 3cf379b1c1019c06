package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Every label takes its values from a fixed list, never from a request.
type counters struct {
	refs                        []rules.Ref
	decisions, findings, errors *prometheus.CounterVec
	latched                     prometheus.Counter
}

// newCounters starts every series at zero, because increase() does not see a series appear.
func newCounters(refs []rules.Ref) counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	c := counters{
		refs:      refs,
		decisions: counter("certlatch_decisions_total", "Requests about a guarded object, by outcome.", "object", "decision", "dry_run"),
		findings:  counter("certlatch_findings_total", "Writes on which a rule fired, without dry runs.", "object", "rule", "action"),
		errors:    counter("certlatch_errors_total", "Requests that could not be judged, and Events that could not be sent.", "kind"),
		latched:   prometheus.NewCounter(prometheus.CounterOpts{Name: "certlatch_latched_total", Help: "Writes by kubeadm in which the latch kept the stored etcd pair."}),
	}
	for _, kind := range []errorKind{badRequest, badObject, overload, panicked, eventRefused} {
		c.errors.WithLabelValues(string(kind))
	}
	for _, ref := range refs {
		for _, outcome := range []string{string(rules.Allow), string(rules.Warn), rules.WouldDeny, string(rules.Deny)} {
			c.decisions.WithLabelValues(ref.Name, outcome, "false")
		}
		for _, id := range rulesFor(ref) {
			c.findings.WithLabelValues(ref.Name, id, string(rules.Deny))
			for _, waiver := range []rules.Waiver{"", rules.AlreadyStored, rules.KubeadmWrote, rules.Overridden, rules.ExemptUser, rules.AuditMode} {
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

func rulesFor(ref rules.Ref) []string {
	var ids []string
	for _, group := range rules.Catalogue() {
		for _, info := range group.Rules {
			if group.Kind == ref.Kind {
				ids = append(ids, info.ID)
			}
		}
	}
	return ids
}

// Gauges are read at each scrape.
type Gauges struct {
	FactsSynced func() bool
	TLSExpiry   func() time.Time
	// Stored judges a guarded object as it is stored now.
	Stored func(rules.Ref) rules.Results
	// Nodes has the findings in each current node report, by node.
	Nodes func() map[string]rules.Results
}

// Registry returns all of the webhook's metrics.
func (r *Recorder) Registry(gauges Gauges) *prometheus.Registry {
	gauge := func(name, help string, read func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(r.decisions, r.findings, r.errors, r.latched,
		gauge("certlatch_facts_synced", "1 while every watch is up to date.", func() float64 {
			if gauges.FactsSynced() {
				return 1
			}
			return 0
		}),
		gauge("certlatch_tls_expiry_timestamp_seconds", "When the webhook's own certificate expires.", func() float64 {
			return float64(gauges.TLSExpiry().Unix())
		}),
		prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
			for _, ref := range r.refs {
				collectFindings(metrics, storedFindings, ref.Name, rulesFor(ref), gauges.Stored(ref))
			}
			for node, results := range gauges.Nodes() {
				collectFindings(metrics, nodeFindings, node, rulesFor(rules.Ref{}), results)
			}
		}),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

var storedFindings = prometheus.NewDesc("certlatch_stored_findings", "Findings on a guarded object as it is stored now.",
	[]string{"object", "rule", "action"}, nil)

var nodeFindings = prometheus.NewDesc("certlatch_node_findings", "Findings in a control-plane node's report.",
	[]string{"node", "rule", "action"}, nil)

func collectFindings(metrics chan<- prometheus.Metric, gauge *prometheus.Desc, subject string, ids []string, results rules.Results) {
	for _, id := range ids {
		for _, action := range []rules.Action{rules.Warn, rules.Deny} {
			count := 0.0
			for _, finding := range results {
				if finding.Rule == id && finding.Action == action {
					count++
				}
			}
			metrics <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, count, subject, id, string(action))
		}
	}
}
