package server

import (
	"time"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
)

// currentState judges what is stored at each scrape, because a fault can arrive while the webhook is down.
func currentState(o Options, watcher *cluster.Watcher, certificate *ownTLS, recorder *telemetry.Recorder) (state telemetry.State) {
	defer func() {
		if value := recover(); value != nil {
			recorder.Panicked(value)
		}
	}()
	state = telemetry.State{FactsSynced: watcher.Synced(), TLSExpiry: certificate.leaf().NotAfter}
	if inPath, known := watcher.InPath(); known {
		state.InPath = &inPath
	}

	facts, now := watcher.Facts(), time.Now()
	for _, ref := range o.Guard {
		object := telemetry.ObjectState{Ref: ref}
		switch stored, live := watcher.Stored(ref); {
		case stored != nil:
			object.Results, object.Expiry = rules.EvaluateStored(o.Policy, stored, facts, now), stored.Expiry()
		case live && ref.Kind == rules.KindConfigMap:
			object.Missing = len(rules.EvaluateAbsence(o.Policy, facts)) > 0
		}
		state.Objects = append(state.Objects, object)
	}

	kubeadmConfig, _ := watcher.Stored(rules.Ref{Kind: rules.KindConfigMap, Name: rules.KubeadmConfig})
	for _, server := range facts.ControlPlane() {
		state.Nodes = append(state.Nodes, telemetry.NodeState{
			Name: server.Name, Counts: server.Report.CountsAt(now), Overdue: rules.ReportIsOverdue(server, facts, now),
			Results: rules.EvaluateReport(o.Policy, server, kubeadmConfig, now),
		})
	}
	return state
}
