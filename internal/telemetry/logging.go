package telemetry

import (
	"context"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// StartLogging sends all logs from the level up to w, as JSON lines.
func StartLogging(w io.Writer, levelName string) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return err
	}
	handler := slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level})
	slog.SetDefault(slog.New(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	klog.SetLoggerWithOptions(logr.FromSlogHandler(clientGoLogs{handler}), klog.ContextualLogger(true))
	return nil
}

// clientGoLogs files all of client-go's logs under debug, because it logs each retry as an error.
type clientGoLogs struct{ slog.Handler }

// From verbosity 6 client-go logs each request. From 8 it adds the bodies, which hold the Secret's key.
const maxVerbosity = 6

func (c clientGoLogs) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= -maxVerbosity && c.Handler.Enabled(ctx, slog.LevelDebug)
}

func (c clientGoLogs) Handle(ctx context.Context, record slog.Record) error {
	if !c.Enabled(ctx, record.Level) {
		return nil
	}
	record.Level = slog.LevelDebug
	record.AddAttrs(slog.String("logger", "client-go"))
	return c.Handler.Handle(ctx, record)
}

func (c clientGoLogs) WithAttrs(attrs []slog.Attr) slog.Handler {
	return clientGoLogs{c.Handler.WithAttrs(attrs)}
}

func (c clientGoLogs) WithGroup(name string) slog.Handler {
	return clientGoLogs{c.Handler.WithGroup(name)}
}
