package signals

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// NewEvents returns a recorder that sends Events in the background, off the request path.
func NewEvents(ctx context.Context, client corev1client.CoreV1Interface) record.EventRecorder {
	// The default of one Event in five minutes would let a loop hide a later denial on the same object.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{QPS: 0.2}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events(metav1.NamespaceSystem)})
	return broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "certlatch"})
}
