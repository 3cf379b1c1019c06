package lab

// Frugal makes the lab spend less of the processor, which is what limits the tests. The benchmark leaves it off,
// so that it measures against programs with their defaults.
var Frugal bool

var (
	// With many programs at once, threads, garbage collection and page faults are a large part of what each costs.
	frugalMemory = []string{"GOGC=300", "GODEBUG=madvdontneed=0"}
	frugalEnv    = append([]string{"GOMAXPROCS=1"}, frugalMemory...)
	// These stop work that an idle server would do for its own metrics, and for fairness under load.
	frugalAPIServer = []string{"--enable-priority-and-fairness=false", "--etcd-count-metric-poll-period=0", "--etcd-db-metric-poll-interval=0"}
	frugalEtcd      = []string{"--heartbeat-interval=200", "--backend-batch-interval=2s"}
)

func ifFrugal(words []string) []string {
	if Frugal {
		return words
	}
	return nil
}
