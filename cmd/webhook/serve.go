package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/certlatch/certlatch/internal/server"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/telemetry"
	"github.com/certlatch/certlatch/pkg/rules"
)

type serveOptions struct {
	server.Options
	policyFile, kubeconfig string
	guard                  []string
	mode, logLevel         *choice
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Long:  "Run the admission webhook at POST /validate, and the latch at POST /mutate. The Helm chart starts this command.",
		Example: `  # Warn about everything, deny nothing
  certlatch serve --cert-dir /etc/certlatch/tls --mode audit`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.mode = choiceFlag(cmd, "mode", "", "", "wins over the policy's mode", string(rules.Enforce), string(rules.Audit))
	o.logLevel = choiceFlag(cmd, "log-level", "", "info", "the mildest level to log; debug adds client-go's own logs",
		"debug", "info", "warn", "error")
	flags := cmd.Flags()
	flags.StringVar(&o.policyFile, "policy", "", "policy `file`")
	flags.StringSliceVar(&o.guard, "guard", guardedNames(), "the objects to watch and judge")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default KUBECONFIG, ~/.kube/config, then the pod's account)")
	flags.StringVar(&o.Configuration, "webhook-configuration", "",
		"`name` of the ValidatingWebhookConfiguration, for the metric certlatch_in_path")
	flags.BoolVar(&o.AskServers, "ask-servers", true, askServersHelp)
	flags.StringVar(&o.CertDir, "cert-dir", "/etc/certlatch/tls", "`directory` with tls.crt and tls.key, reloaded when they change")
	flags.StringVar(&o.ClientCA, "client-ca", "", "accept only clients with a certificate from the CA in this `file`")
	flags.StringVar(&o.Host, "host", "", "address to listen on (default all)")
	flags.IntVar(&o.Port, "port", 9443, "port to listen on")
	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz; 0 turns them off")
	flags.DurationVar(&o.SyncTimeout, "sync-timeout", 15*time.Second, "how long readiness waits for the cluster's facts")
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 0, "how long to keep serving after SIGTERM")
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command) error {
	if err := o.complete(cmd); err != nil {
		return err
	}
	if err := telemetry.StartLogging(cmd.ErrOrStderr(), o.logLevel.value); err != nil {
		return err
	}
	slog.Info("starting", "version", buildVersion(), "mode", o.Policy.Mode, "guard", o.guard)

	config, err := cluster.LoadConfig(o.kubeconfig, "")
	switch {
	case errors.Is(err, cluster.ErrNoCluster):
		slog.Warn("no cluster is configured; serving without facts")
	case err != nil:
		return err
	default:
		o.Client, err = cluster.NewClient(config)
		if err != nil {
			return err
		}
	}

	stop, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer release()
	// A second signal ends the process at once.
	context.AfterFunc(stop, release)
	return server.Run(stop, o.Options)
}

func (o *serveOptions) complete(cmd *cobra.Command) (err error) {
	if o.Port < 1 || o.Port > 65535 {
		return fmt.Errorf("--port %d is not between 1 and 65535", o.Port)
	}
	for _, name := range o.guard {
		if !slices.Contains(guardedNames(), name) {
			return fmt.Errorf("--guard %q is not one of %s", name, strings.Join(guardedNames(), ", "))
		}
	}
	o.Guard = slices.DeleteFunc(rules.Guarded(), func(ref rules.Ref) bool { return !slices.Contains(o.guard, ref.Name) })

	o.Policy, err = loadPolicy(cmd, o.policyFile)
	if o.mode.value != "" {
		o.Policy.Mode = rules.Mode(o.mode.value)
	}
	return err
}

func guardedNames() []string {
	var names []string
	for _, ref := range rules.Guarded() {
		names = append(names, ref.Name)
	}
	return names
}
