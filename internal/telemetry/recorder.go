// Package telemetry tells operators what the webhook does, through metrics, log lines and Events.
package telemetry

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// errorKind is why a request was not judged, or not reported.
type errorKind string

const (
	badRequest   errorKind = "bad_request"
	badObject    errorKind = "bad_object"
	overload     errorKind = "overload"
	panicked     errorKind = "panic"
	eventRefused errorKind = "event_refused"
)

// Recorder counts everything, but logs and emits each kind of thing at most once a minute.
type Recorder struct {
	counters
	events     record.EventRecorder
	editEvents chan *corev1.Event
	throttle   throttle
}

// NewRecorder returns a Recorder for the guarded objects.
func NewRecorder(refs []rules.Ref) *Recorder {
	return &Recorder{counters: newCounters(refs)}
}

// Judged records the results on a write.
func (r *Recorder) Judged(write rules.Write, results rules.Results, dryRun bool) {
	name := write.Ref().Name
	r.decisions.WithLabelValues(name, results.Decision(), strconv.FormatBool(dryRun)).Inc()
	var previous topic
	for _, result := range results {
		about := topic{name, result.Rule, actionLabel(result.Action, result.Waiver), dryRun}
		if about == previous {
			continue
		}
		previous = about
		if !dryRun {
			r.findings.WithLabelValues(about.object, about.subject, about.action).Inc()
		}
		r.throttle.mention(about, func(suppressed int) { r.announce(write, result.Worded(), about, suppressed) })
	}
}

func (r *Recorder) announce(write rules.Write, finding rules.Wording, about topic, suppressed int) {
	slog.Warn("finding", "object", about.object, "operation", write.Operation(), "rule", finding.Rule, "action", about.action,
		"field", finding.Field, "message", finding.Message,
		"user", text.Show(write.Writer.User), "manager", text.Show(write.Writer.Manager),
		"dryRun", about.dryRun, "suppressed", suppressed)
	if about.dryRun {
		return
	}
	reason := "Warned"
	switch {
	case finding.Action == rules.Deny:
		reason = "Denied"
	case finding.Waiver == rules.AuditMode:
		reason = "WouldDeny"
	}
	r.sendEvent(write, reason, finding.String())
}

// LatchDecided records that the latch kept the stored key pair, that in audit mode it would have,
// or that the stored one was not safe to keep.
func (r *Recorder) LatchDecided(write rules.Write, message string, isSafe, isEnforced, dryRun bool) {
	reason := "NotLatched"
	switch {
	case isSafe && isEnforced:
		reason = "Latched"
	case isSafe:
		reason = "WouldLatch"
	}
	if isSafe && isEnforced && !dryRun {
		r.latched.Inc()
	}
	r.throttle.mention(topic{subject: reason, dryRun: dryRun}, func(suppressed int) {
		slog.Warn("latch", "message", message, "user", text.Show(write.Writer.User), "dryRun", dryRun, "suppressed", suppressed)
		if !dryRun {
			r.sendEvent(write, reason, message)
		}
	})
}

// StoredChange counts a change of a guarded object.
func (r *Recorder) StoredChange(ref rules.Ref) { r.storedChanges.WithLabelValues(ref.Name).Inc() }

// Flush logs what the throttle still holds back, before the process ends.
func (r *Recorder) Flush() { r.throttle.flush() }

// BadRequest records a request that is not an AdmissionReview.
func (r *Recorder) BadRequest(cause string) { r.failed(badRequest, cause) }

// BadObject records a review whose object could not be read.
func (r *Recorder) BadObject(cause string) { r.failed(badObject, cause) }

// Overloaded records a request that was turned away.
func (r *Recorder) Overloaded(cause string) { r.failed(overload, cause) }

// failed records a failure. The attributes go to the log as they are.
func (r *Recorder) failed(kind errorKind, cause string, attributes ...any) {
	r.errors.WithLabelValues(string(kind)).Inc()
	r.throttle.mention(topic{subject: string(kind)}, func(suppressed int) {
		slog.Error("error", append([]any{"kind", kind, "cause", text.Line(cause), "suppressed", suppressed}, attributes...)...)
	})
}

// Panicked records a recovered panic. Its value may come from an object, so it stays out of the log
// unless the runtime made it.
func (r *Recorder) Panicked(value any) {
	cause := fmt.Sprintf("panic with a value of type %T", value)
	if fault, ok := value.(runtime.Error); ok {
		cause = fault.Error()
	}
	r.failed(panicked, cause, "stack", string(debug.Stack()))
}

// Write takes the lines of Go's standard logger, to which net/http reports each failed TLS handshake.
func (r *Recorder) Write(line []byte) (int, error) {
	cause := text.Clip(text.Line(string(line)), 300)
	r.throttle.mention(topic{subject: "connection"}, func(suppressed int) {
		slog.Warn("connection failed", "cause", cause, "suppressed", suppressed)
	})
	return len(line), nil
}
