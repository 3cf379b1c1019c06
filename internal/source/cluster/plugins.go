package cluster

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"

	"github.com/certlatch/certlatch/internal/text"
)

// impatient ends a request with its context. client-go waits for a credential plugin without any limit.
type impatient struct {
	next   http.RoundTripper
	plugin string
	// first holds the other requests back, each of which would start the plugin again once it is ended.
	first *sync.Once
}

// A request that waits for the network ends well within this time of its context.
const grace = 200 * time.Millisecond

var pluginsHang atomic.Bool

func (t impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	type answer struct {
		response *http.Response
		err      error
	}
	answered := make(chan answer, 1)
	go func() {
		send := sync.OnceFunc(func() {
			a := answer{err: request.Context().Err()}
			if a.err == nil {
				a.response, a.err = t.next.RoundTrip(request) //nolint:bodyclose // the caller closes it
			}
			answered <- a
		})
		t.first.Do(send)
		send()
	}()

	var late <-chan time.Time
	for ended := request.Context().Done(); ; {
		select {
		case a := <-answered:
			return a.response, a.err
		case <-ended:
			ended, late = nil, time.After(grace)
		case <-late:
			pluginsHang.Store(true)
			return nil, fmt.Errorf("the credential plugin %s did not answer in time", text.Show(t.plugin))
		}
	}
}

// childrenAtStart are not ours: a wrapper that ends in exec leaves its own behind, such as a tunnel.
var childrenAtStart = sync.OnceValue(func() []int { return childrenByParent()[os.Getpid()] })

// childrenByParent needs /proc, and so Linux.
func childrenByParent() map[int][]int {
	processes, _ := procfs.AllProcs()
	children := map[int][]int{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	return children
}

// EndHangingPlugins kills the credential plugins that were given up on, and whatever they started.
// Those are the only processes that certlatch starts.
func EndHangingPlugins() {
	if !pluginsHang.Swap(false) {
		return
	}
	children := childrenByParent()
	ours := slices.DeleteFunc(children[os.Getpid()], func(pid int) bool { return slices.Contains(childrenAtStart(), pid) })
	for pids := ours; len(pids) > 0; pids = append(pids[1:], children[pids[0]]...) {
		if process, err := os.FindProcess(pids[0]); err == nil {
			_ = process.Kill() // it may have ended since
		}
	}
}
