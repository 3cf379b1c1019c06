// Package server runs the webhook: it wires the watches, the handler and the signals to their listeners.
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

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
	serving, finish := context.WithCancel(context.WithoutCancel(stop))
	defer finish()
	group, ctx := errgroup.WithContext(serving)

	recorder := telemetry.NewRecorder(o.Guard)
	if o.Client != nil {
		recorder.SendEvents(ctx, o.Client.Core)
	}
	log.SetOutput(recorder)
	watcher := cluster.NewWatcher(o.Client, o.Guard, recorder.Panicked)

	routes := http.NewServeMux()
	handler := admission.NewHandler(o.Policy, watcher, recorder)
	routes.Handle("/validate", closingAfter(stop, http.HandlerFunc(handler.Validate)))
	routes.Handle("/mutate", closingAfter(stop, http.HandlerFunc(handler.Mutate)))
	server := webhook.NewServer(webhook.Options{Host: o.Host, Port: o.Port, WebhookMux: routes, TLSOpts: []func(*tls.Config){certificate.configure}})

	ready := &readiness{stop: stop, listening: server.StartedChecker(), tls: certificate, synced: watcher.Synced}
	if o.Client != nil {
		ready.waitForFactsUntil = time.Now().Add(o.SyncTimeout)
	}
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", promhttp.HandlerFor(recorder.Registry(telemetry.Gauges{
		FactsSynced: watcher.Synced,
		TLSExpiry:   func() time.Time { return certificate.leaf().NotAfter },
		Nodes:       nodeFindings(o.Policy, watcher),
		Stored:      storedFindings(o.Policy, watcher, recorder),
	}), promhttp.HandlerOpts{MaxRequestsInFlight: 4}))

	group.Go(func() error { watcher.Run(ctx); return nil })
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error { return servePlain(ctx, "metrics", o.MetricsAddress, metrics) })
	group.Go(func() error { return servePlain(ctx, "health probes", o.ProbeAddress, ready.routes()) })
	group.Go(func() error {
		if err := server.Start(ctx); err != nil {
			return fmt.Errorf("serving the webhook: %w", err)
		}
		return nil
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

// storedFindings judges what is stored, because a fault can arrive while the webhook is down.
func storedFindings(policy rules.Policy, watcher *cluster.Watcher, recorder *telemetry.Recorder) func(rules.Ref) rules.Results {
	return func(ref rules.Ref) rules.Results {
		defer func() {
			if value := recover(); value != nil {
				recorder.Panicked(value)
			}
		}()
		if object := watcher.Stored(ref); object != nil {
			return rules.EvaluateStored(policy, object, watcher.Cluster(ref).Facts, time.Now())
		}
		return nil
	}
}

// nodeFindings returns the findings in each current report, by node.
func nodeFindings(policy rules.Policy, watcher *cluster.Watcher) func() map[string]rules.Results {
	return func() map[string]rules.Results {
		ref, now := rules.Ref{Kind: rules.KindConfigMap, Name: rules.KubeadmConfig}, time.Now()
		if !watcher.Guards(ref) {
			return nil
		}
		byNode := map[string]rules.Results{}
		for _, server := range watcher.Cluster(ref).Facts.ControlPlane() {
			if server.Report.CountsAt(now) {
				byNode[server.Name] = rules.EvaluateReport(policy, server, watcher.Stored(ref), now)
			}
		}
		return byNode
	}
}

func servePlain(ctx context.Context, what, address string, handler http.Handler) error {
	if address == "0" {
		return nil
	}
	server := &http.Server{Addr: address, Handler: handler, ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return fmt.Errorf("serving %s: %w", what, err)
	}
	return nil
}
