package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/certlatch/certlatch/pkg/rules"
)

// State is what the gauges show.
type State struct {
	FactsSynced bool
	TLSExpiry   time.Time
	// InPath is nil while it is unknown.
	InPath  *bool
	Objects []ObjectState
	Nodes   []NodeState
}

// NodeState is what a control-plane node's report shows.
type NodeState struct {
	Name string
	// Counts is true for a report that is evidence. Only that has Results.
	Counts, Overdue bool
	Results         rules.Results
}

// ObjectState is a guarded object as it is stored now.
type ObjectState struct {
	rules.Ref
	Results rules.Results
	// Expiry is that of a Secret's certificate, or zero.
	Expiry time.Time
	// Missing is true for a kubeadm-config that the cluster should have.
	Missing bool
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	factsSynced    = gauge("certlatch_facts_synced", "1 while every watch is proven live.")
	tlsExpiry      = gauge("certlatch_tls_expiry_timestamp_seconds", "When the webhook's own certificate expires.")
	inPath         = gauge("certlatch_in_path", "0 while the bypass label is set or the webhook configuration is gone.")
	servingExpiry  = gauge("certlatch_serving_expiry_timestamp_seconds", "When the guarded certificate expires.", "object")
	objectMissing  = gauge("certlatch_object_missing", "1 while a kubeadm cluster has no kubeadm-config.", "object")
	storedFindings = gauge("certlatch_stored_findings", "Findings on a guarded object as it is stored now.", "object", "rule", "action")
	nodeFindings   = gauge("certlatch_node_findings", "Findings in a control-plane node's report.", "node", "rule", "action")
	reportOverdue  = gauge("certlatch_node_report_overdue", "1 while a control-plane node should have published a report by now.", "node")
)

// Registry returns all of the webhook's metrics. It asks for the state at each scrape.
func (r *Recorder) Registry(current func() State) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(r.decisions, r.findings, r.errors, r.latched, r.storedChanges, gauges(current),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

type gauges func() State

// Describe announces nothing, because which gauges there are depends on the state.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (current gauges) Collect(metrics chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	setFindings := func(desc *prometheus.Desc, subject, kind string, results rules.Results) {
		for _, id := range rulesFor(kind) {
			for _, action := range []rules.Action{rules.Warn, rules.Deny} {
				set(desc, count(results, id, action), subject, id, string(action))
			}
		}
	}

	state := current()
	set(factsSynced, oneIf(state.FactsSynced))
	set(tlsExpiry, float64(state.TLSExpiry.Unix()))
	if state.InPath != nil {
		set(inPath, oneIf(*state.InPath))
	}
	for _, object := range state.Objects {
		setFindings(storedFindings, object.Name, object.Kind, object.Results)
		if !object.Expiry.IsZero() {
			set(servingExpiry, float64(object.Expiry.Unix()), object.Name)
		}
		if object.Kind == rules.KindConfigMap {
			set(objectMissing, oneIf(object.Missing), object.Name)
		}
	}
	for _, node := range state.Nodes {
		set(reportOverdue, oneIf(node.Overdue), node.Name)
		if node.Counts {
			setFindings(nodeFindings, node.Name, "", node.Results)
		}
	}
}

func count(results rules.Results, id string, action rules.Action) float64 {
	found := 0.0
	for _, result := range results {
		found += oneIf(result.Rule == id && result.Action == action)
	}
	return found
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
