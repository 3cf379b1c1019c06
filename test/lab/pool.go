package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Pool lends clusters to one test after another, because an API server costs more to start than most tests to run.
// A test that installs a CRD, or reads the API server's own metrics, must start a cluster of its own.
type Pool struct {
	// owner outlives the tests.
	owner program
	mu    sync.Mutex
	idle  []*Cluster
}

// Borrow returns an empty cluster of the newest version, until the test ends.
func (p *Pool) Borrow(t T) *Cluster {
	t.Helper()
	c := p.take()
	if c == nil {
		c = StartCluster(borrowed{t, &p.owner}, ClusterOptions{})
	}
	empty := c.etcd.revision(t)
	t.Cleanup(func() {
		if !c.apiServer.Running() || !c.etcd.process.Running() {
			c.etcd.process.Kill()
			return
		}
		c.goBackTo(t, empty)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, c)
	})
	return c
}

func (p *Pool) take() *Cluster {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[0]
	p.idle = p.idle[1:]
	return c
}

// Close ends all of the pool's clusters.
func (p *Pool) Close() { p.owner.cleanUp() }

// borrowed fails as the test, and leaves what it starts to the pool.
type borrowed struct {
	T
	owner *program
}

func (b borrowed) Cleanup(cleanup func()) { b.owner.Cleanup(cleanup) }
func (b borrowed) TempDir() string        { return b.owner.TempDir() }

// goBackTo deletes all that was created after a revision. It does so in etcd, where no webhook or finalizer can object.
func (c *Cluster) goBackTo(t T, revision int64) {
	t.Helper()
	var created struct{ KVs []struct{ Key []byte } }
	c.etcd.call(t, "range", map[string]any{"key": []byte("/registry/"), "range_end": []byte("/registry0"), "keys_only": true, "min_create_revision": revision + 1}, &created)
	for _, entry := range created.KVs {
		c.etcd.call(t, "deleterange", map[string]any{"key": entry.Key}, &struct{}{})
	}

	c.PodAddress = ""
	_, err := c.Core.Namespaces().Patch(context.Background(), metav1.NamespaceSystem, types.MergePatchType,
		[]byte(`{"metadata":{"labels":{"certlatch.io/bypass":null}}}`), metav1.PatchOptions{})
	Check(t, err)
	// The API server forgets a webhook with a short delay.
	Eventually(t, Patience, c.createGuardedAsDryRun)
}

func (e *etcd) revision(t T) int64 {
	t.Helper()
	var answer struct {
		Header struct {
			Revision int64 `json:",string"`
		}
	}
	e.call(t, "range", map[string]any{"key": []byte("/")}, &answer)
	return answer.Header.Revision
}

// call uses etcd's JSON gateway.
func (e *etcd) call(t T, method string, request, answer any) {
	t.Helper()
	body, err := json.Marshal(request)
	Check(t, err)
	response, err := http.Post(fmt.Sprintf("%s/v3/kv/%s", e.url, method), "application/json", bytes.NewReader(body))
	Check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Fatalf("etcd answered %s with %s", method, response.Status)
	}
	Check(t, json.NewDecoder(response.Body).Decode(answer))
}
