package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// readiness says whether the API server's calls to this pod would get a good answer.
type readiness struct {
	stop              context.Context
	listening         healthz.Checker
	tls               *ownTLS
	synced            func() bool
	waitForFactsUntil time.Time
	// started is true once the pod listened and had its facts. Losing the API server later is no
	// reason to leave the Service: the last facts are better than no webhook.
	started atomic.Bool
}

func (r *readiness) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, request *http.Request) {
		if err := r.check(request, time.Now()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

func (r *readiness) check(request *http.Request, now time.Time) error {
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
	err := r.listening(request)
	r.started.Store(err == nil)
	return err
}
