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

// pluginDeadline ends a request with its context. client-go waits for a credential plugin without any limit.
type pluginDeadline struct {
	next   http.RoundTripper
	plugin string
	// first holds the other requests back, each of which would start the plugin again once it is ended.
	first *sync.Once
}

// A request that waits for the network ends well within this time of its context.
const grace = 200 * time.Millisecond

var pluginsHang atomic.Bool

func (t pluginDeadline) RoundTrip(request *http.Request) (*http.Response, error) {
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
var childrenAtStart = sync.OnceValue(children)

// children returns this process's own. It needs /proc, and so Linux.
func children() (pids []int) {
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() {
			pids = append(pids, stat.PID)
		}
	}
	return pids
}

// EndHangingPlugins kills the credential plugins that were given up on. Those are the only processes that certlatch starts.
// What a plugin has started is left alone, because that may be the user's browser.
func EndHangingPlugins() {
	wereGivenUp := pluginsHang.Swap(false)
	if !wereGivenUp {
		return
	}
	for _, pid := range children() {
		if process, err := os.FindProcess(pid); err == nil && !slices.Contains(childrenAtStart(), pid) {
			_ = process.Kill() // it may have ended since
		}
	}
}
