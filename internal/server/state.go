package server

import (
	"time"

	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
)

// currentState judges what is stored at each scrape, because a fault can arrive while the webhook is down.
func currentState(
	o Options, watcher *cluster.Watcher, certificate *webhookTLS, recorder *telemetry.Recorder,
) (state telemetry.State) {
	defer func() {
		if value := recover(); value != nil {
			recorder.Panicked(value)
		}
	}()
	state = telemetry.State{TLSExpiry: certificate.leaf().NotAfter, Now: time.Now()}
	state.FactsSynced = watcher.Synced() && !watcher.SurveyFails()
	if inPath, known := watcher.InPath(); known {
		state.InPath = &inPath
	}
	stored := watcher.State()
	state.Results = rules.EvaluateCluster(o.Policy, stored, state.Now).Results
	state.Guarded, state.Cluster = o.Guard, stored
	return state
}
