// Package signals tells operators what the webhook does, through metrics, log lines and Events.
package signals

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Decision is one judged request.
type Decision struct {
	rules.Ref
	// UID is the stored object's, and empty for a creation.
	UID       types.UID
	Operation string
	DryRun    bool
	Writer    rules.Writer
	Verdict   rules.Verdict
}

const wouldDeny = "would_deny"

// Outcome is allow, warn, would_deny or deny.
func (d Decision) Outcome() string {
	action := d.Verdict.Action()
	if action == rules.Warn && d.Verdict.Denies() {
		return wouldDeny
	}
	return string(action)
}

// ErrorKind is why a request was not judged, or not reported.
type ErrorKind string

// The kinds of error.
const (
	BadRequest   ErrorKind = "bad_request"
	BadObject    ErrorKind = "bad_object"
	Overload     ErrorKind = "overload"
	panicked     ErrorKind = "panic"
	eventRefused ErrorKind = "event_refused"
)

// Recorder counts everything, but logs and emits each kind of thing at most once a minute.
type Recorder struct {
	counters
	events   record.EventRecorder
	throttle throttle
}

// NewRecorder returns a Recorder for the guarded objects.
func NewRecorder(refs []rules.Ref) *Recorder {
	return &Recorder{counters: newCounters(refs)}
}

// Decided records a decision.
func (r *Recorder) Decided(d Decision) {
	r.decisions.WithLabelValues(d.Name, d.Outcome(), strconv.FormatBool(d.DryRun)).Inc()
	var previous topic
	for _, finding := range d.Verdict {
		about := topic{d.Name, finding.Rule, actionLabel(finding.Action, finding.Waiver), d.DryRun}
		if about == previous {
			continue
		}
		previous = about
		if !d.DryRun {
			r.findings.WithLabelValues(about.object, about.subject, about.action).Inc()
		}
		if suppressed, due := r.throttle.due(about, time.Now()); due {
			r.announce(d, finding, about.action, suppressed)
		}
	}
}

func (r *Recorder) announce(d Decision, finding rules.Finding, action string, suppressed int) {
	user := text.Show(d.Writer.User)
	slog.Warn("finding", "object", d.Name, "operation", d.Operation, "rule", finding.Rule, "action", action,
		"field", finding.Field, "message", finding.Message, "user", user, "manager", text.Show(d.Writer.Manager),
		"dryRun", d.DryRun, "suppressed", suppressed)
	if d.DryRun || r.events == nil {
		return
	}

	reason := "Warned"
	switch {
	case finding.Action == rules.Deny:
		reason = "Denied"
	case finding.Waiver == rules.AuditMode:
		reason = "WouldDeny"
	}
	object := &corev1.ObjectReference{APIVersion: "v1", Kind: d.Kind, Namespace: metav1.NamespaceSystem, Name: d.Name, UID: d.UID}
	const maxEventBytes = 1024
	r.events.Event(object, corev1.EventTypeWarning, reason, text.Clip(d.Operation+" by "+user+": "+finding.String(), maxEventBytes))
}

// Error records a failure. The attributes go to the log as they are.
func (r *Recorder) Error(kind ErrorKind, cause string, attributes ...any) {
	r.errors.WithLabelValues(string(kind)).Inc()
	if suppressed, due := r.throttle.due(topic{subject: string(kind)}, time.Now()); due {
		slog.Error("error", append([]any{"kind", kind, "cause", text.Line(cause), "suppressed", suppressed}, attributes...)...)
	}
}

// Panicked records a recovered panic. Its value may come from an object, so it stays out of the log
// unless the runtime made it.
func (r *Recorder) Panicked(value any) {
	cause := fmt.Sprintf("panic with a value of type %T", value)
	if fault, ok := value.(runtime.Error); ok {
		cause = fault.Error()
	}
	r.Error(panicked, cause, "stack", string(debug.Stack()))
}

// Write takes the lines of Go's standard logger, to which net/http reports each failed TLS handshake.
func (r *Recorder) Write(line []byte) (int, error) {
	if suppressed, due := r.throttle.due(topic{subject: "connection"}, time.Now()); due {
		slog.Warn("connection failed", "cause", text.Clip(text.Line(string(line)), 300), "suppressed", suppressed)
	}
	return len(line), nil
}
