// Package server runs the webhook: it wires the watches, the handler and the telemetry to their listeners.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/certlatch/certlatch/internal/admission"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Options are the flags of `certlatch serve`.
type Options struct {
	Policy rules.Policy
	Guard  []rules.Ref
	// Client is nil where there is no cluster.
	Client *cluster.Client
	// Configuration names the ValidatingWebhookConfiguration to keep an eye on, or is empty.
	Configuration string
	AskServers    bool

	Host              string
	Port              int
	CertDir, ClientCA string
	// An address of "0" turns that listener off.
	MetricsAddress, ProbeAddress string
	SyncTimeout, ShutdownDelay   time.Duration
}

// Run serves until stop ends, goes on for the shutdown delay, and then drains.
func Run(stop context.Context, o Options) error {
	certificate, err := loadTLS(o.CertDir, o.ClientCA)
	if err != nil {
		return err
	}
	// First, so that a pod that answers its probes also listens.
	listener, err := net.Listen("tcp", net.JoinHostPort(o.Host, strconv.Itoa(o.Port)))
	if err != nil {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	serving, finish := context.WithCancel(context.WithoutCancel(stop))
	defer finish()
	group, ctx := errgroup.WithContext(serving)

	recorder := telemetry.NewRecorder(o.Guard)
	defer recorder.Flush()
	log.SetOutput(recorder)
	watcher := cluster.NewWatcher(o.Client, o.Guard, recorder)
	ready := &readiness{stop: stop, tls: certificate, synced: watcher.Ready}
	if o.Client != nil {
		recorder.SendEvents(ctx, o.Client.Core)
		ready.waitForFactsUntil = time.Now().Add(o.SyncTimeout)
	}
	if o.Client != nil && o.Configuration != "" {
		watcher.WatchPath(o.Client, o.Configuration)
	}

	handler, routes := admission.NewHandler(o.Policy, watcher, recorder), http.NewServeMux()
	routes.Handle("/validate", handler.Validate())
	routes.Handle("/mutate", handler.Mutate())
	metrics := http.NewServeMux()
	registry := recorder.Registry(func() telemetry.State { return currentState(o, watcher, certificate, recorder) })
	// Scrapes that overlap share one collection, because judging and counting a large stored object takes much memory and time.
	metrics.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, CoalesceGather: true}))

	group.Go(func() error { watcher.Run(ctx); return nil })
	if o.Client != nil {
		group.Go(func() error { watcher.KeepSurveying(ctx, o.Client, o.AskServers); return nil })
	}
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error { return servePlain(ctx, "metrics", o.MetricsAddress, metrics) })
	group.Go(func() error { return servePlain(ctx, "health probes", o.ProbeAddress, ready.routes()) })
	group.Go(func() error {
		return serve(ctx, tls.NewListener(listener, certificate.config()), closingAfter(stop, routes), webhookConnections)
	})

	select {
	case <-ctx.Done():
	case <-stop.Done():
		slog.Info("stopping", "delay", o.ShutdownDelay.String())
		time.AfterFunc(o.ShutdownDelay, finish)
	}
	return group.Wait()
}

// closingAfter makes the API server dial again once this pod is stopping. It would otherwise stay on
// its open connection, and could send a request just as that is closed.
func closingAfter(stop context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stop.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func servePlain(ctx context.Context, what, address string, handler http.Handler) error {
	if address == "0" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("serving %s: %w", what, err)
	}
	return serve(ctx, listener, handler, plainConnections)
}
