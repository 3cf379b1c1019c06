package telemetry

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

const maxEventBytes = 1024

var eventSource = corev1.EventSource{Component: "certlatch"}

// SendEvents makes the Recorder send Events, in the background. Call it before the first decision.
func (r *Recorder) SendEvents(ctx context.Context, client corev1client.CoreV1Interface) {
	// The default of one Event in five minutes would let a loop hide a later denial on the same object.
	rate := record.WithCorrelatorOptions(record.CorrelatorOptions{QPS: 0.2})
	broadcaster, events := record.NewBroadcaster(record.WithContext(ctx), rate), client.Events(metav1.NamespaceSystem)
	broadcaster.StartRecordingToSink(reportingSink{&corev1client.EventSinkImpl{Interface: events}, r})
	r.events = broadcaster.NewRecorder(scheme.Scheme, eventSource)

	r.editEvents = make(chan *corev1.Event, editBurst)
	go r.sendEditEvents(ctx, events)
}

func (r *Recorder) sendEvent(write rules.Write, reason, message string) {
	if r.events == nil {
		return
	}
	object := &corev1.ObjectReference{
		APIVersion: "v1", Kind: write.Ref().Kind, Namespace: metav1.NamespaceSystem, Name: write.Ref().Name,
	}
	if write.Stored != nil {
		object.UID = types.UID(write.Stored.UID)
	}
	message = write.Operation() + " by " + text.Show(write.Writer.User) + ": " + message
	r.events.Event(object, corev1.EventTypeWarning, reason, text.Clip(message, maxEventBytes))
}

// reportingSink reports a refused Event, which the broadcaster would drop in silence.
type reportingSink struct {
	record.EventSink
	recorder *Recorder
}

func (s reportingSink) Create(event *corev1.Event) (*corev1.Event, error) {
	created, err := s.EventSink.Create(event)
	if err != nil {
		s.recorder.failed(eventRefused, err.Error())
	}
	return created, err
}
