package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

// readiness says whether the API server's calls to this pod would get a good answer.
type readiness struct {
	stop              context.Context
	tls               *webhookTLS
	synced            func() bool
	waitForFactsUntil time.Time
	// started is true once the pod had its facts. Losing the API server later is no
	// reason to leave the Service: the last facts are better than no webhook.
	started atomic.Bool
}

func (r *readiness) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := r.check(time.Now()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

func (r *readiness) check(now time.Time) error {
	switch leaf := r.tls.leaf(); {
	case r.stop.Err() != nil:
		return errors.New("stopping")
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the certificate expired at %s", leaf.NotAfter.Format(time.RFC3339))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the certificate is not valid before %s", leaf.NotBefore.Format(time.RFC3339))
	case r.started.Load():
		return nil
	case !r.synced() && now.Before(r.waitForFactsUntil):
		return errors.New("waiting for the cluster's facts")
	}
	r.started.Store(true)
	return nil
}
