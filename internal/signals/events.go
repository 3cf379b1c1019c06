package signals

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// SendEvents makes the Recorder send Events, in the background. Call it before the first decision.
func (r *Recorder) SendEvents(ctx context.Context, client corev1client.CoreV1Interface) {
	// The default of one Event in five minutes would let a loop hide a later denial on the same object.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{QPS: 0.2}))
	broadcaster.StartRecordingToSink(loudSink{&corev1client.EventSinkImpl{Interface: client.Events(metav1.NamespaceSystem)}, r})
	r.events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "certlatch"})
}

// loudSink reports a refused Event, which the broadcaster would drop in silence.
type loudSink struct {
	record.EventSink
	recorder *Recorder
}

func (s loudSink) Create(event *corev1.Event) (*corev1.Event, error) {
	created, err := s.EventSink.Create(event)
	if err != nil {
		s.recorder.Error(eventRefused, err.Error())
	}
	return created, err
}
