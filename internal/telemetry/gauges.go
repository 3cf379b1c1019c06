package telemetry

import (
	"slices"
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
	Guarded []rules.Ref
	// Results are those on the Cluster, at Now.
	Cluster rules.ClusterState
	Results rules.Results
	Now     time.Time
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	factsSynced = gauge("certlatch_facts_synced",
		"1 while every watch is proven live, and the last survey of the servers missed nothing.")
	tlsExpiry = gauge("certlatch_tls_expiry_timestamp_seconds",
		"When the webhook's own certificate expires.")
	inPath = gauge("certlatch_in_path",
		"0 while the bypass label is set or the webhook configuration is gone.")
	servingExpiry = gauge("certlatch_serving_expiry_timestamp_seconds",
		"When the guarded certificate expires.", "object")
	objectMissing = gauge("certlatch_object_missing",
		"1 while a kubeadm cluster has no kubeadm-config.", "object")
	storedFindings = gauge("certlatch_stored_findings",
		"Findings on a guarded object as it is stored now.", "object", "rule", "action")
	nodeFindings = gauge("certlatch_node_findings",
		"Findings on one server: from its pods, its answer and its report.", "node", "rule", "action")
	clusterFindings = gauge("certlatch_cluster_findings",
		"Findings of the rules that look at all servers together.", "rule", "action")
	nodeExpiry = gauge("certlatch_node_expiry_timestamp_seconds",
		"When the first certificate expires that a control-plane node's components use.", "node")
	nodeAnswers = gauge("certlatch_node_answers",
		"0 if a node's API server was not reached at its own address, or did not show all that was asked.", "node")
	reportOverdue = gauge("certlatch_node_report_overdue",
		"1 while a control-plane node should have published a report by now.", "node")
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
	state, out := current(), sink(metrics)
	out.set(factsSynced, oneIf(state.FactsSynced))
	out.set(tlsExpiry, float64(state.TLSExpiry.Unix()))
	if state.InPath != nil {
		out.set(inPath, oneIf(*state.InPath))
	}
	problems := state.Results.Problems()
	out.setObjects(state, problems)
	out.setServers(state, problems)
}

type sink chan<- prometheus.Metric

func (s sink) set(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// setCounts gives every one of these rules a series for each action. subject is the first label, if there is one.
func (s sink) setCounts(desc *prometheus.Desc, ids []string, results rules.Results, subject ...string) {
	for _, id := range ids {
		for _, action := range []rules.Action{rules.Warn, rules.Deny} {
			count := 0.0
			for _, result := range results {
				count += oneIf(result.Rule == id && result.Action == action)
			}
			s.set(desc, count, append(slices.Clone(subject), id, string(action))...)
		}
	}
}

func (s sink) setObjects(state State, problems rules.Results) {
	for _, ref := range state.Guarded {
		s.setCounts(storedFindings, rulesFor(ref.Kind), problems.On(ref), ref.Name)
		if object := state.Cluster.Find(ref.Name); object != nil && !object.Expiry().IsZero() {
			s.set(servingExpiry, float64(object.Expiry().Unix()), ref.Name)
		}
		if ref.Kind == rules.KindConfigMap {
			s.set(objectMissing, oneIf(len(problems.On(rules.Ref{Name: ref.Name})) > 0), ref.Name)
		}
	}
}

// unknownRule stands for any rule of a newer reporter, because no label takes its value from a report.
const unknownRule = "unknown"

func (s sink) setServers(state State, problems rules.Results) {
	nodeRules := rulesFor("")
	comparingRules := rulesFor(rules.KindServers)
	s.setCounts(clusterFindings, comparingRules, problems.On(rules.ClusterRef()))

	byNode := map[string]rules.Results{}
	for _, problem := range problems {
		if problem.Object != rules.ClusterRef() && !slices.Contains(nodeRules, problem.Rule) {
			problem.Rule = unknownRule
		}
		for _, name := range problem.Nodes {
			byNode[name] = append(byNode[name], problem)
		}
	}
	for _, server := range state.Cluster.Facts.Servers() {
		s.setCounts(nodeFindings, comparingRules, byNode[server.Name], server.Name)
		if !server.ControlPlane {
			continue
		}
		s.set(reportOverdue, oneIf(rules.ReportIsOverdue(server, state.Cluster.Facts, state.Now)), server.Name)
		if server.Answer != nil {
			s.set(nodeAnswers, oneIf(server.Answer.Failure == ""), server.Name)
		}
		s.setCounts(nodeFindings, append(slices.Clone(nodeRules), unknownRule), byNode[server.Name], server.Name)
		if expires := expiryToWatch(server, state.Now); !expires.IsZero() {
			s.set(nodeExpiry, float64(expires.Unix()), server.Name)
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
