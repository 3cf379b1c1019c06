package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/retry"

	"github.com/certlatch/certlatch/internal/model/configedit"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
)

// ConfigEdited logs a stored edit of kubeadm-config, and queues its Event. These are rare, and each one matters.
func (r *Recorder) ConfigEdited(edit configedit.Edit) {
	const maxFields = 50
	shown, fields := edit.Changes[:min(len(edit.Changes), maxFields)], []string{}
	for _, change := range shown {
		fields = append(fields, change.Field)
	}
	slog.Info("stored change", "object", rules.KubeadmConfig, "operation", edit.Operation, "manager", text.Show(edit.Manager),
		"fields", fields, "moreFields", len(edit.Changes)-len(shown), "changes", shown)

	if r.editEvents == nil {
		return
	}
	select {
	case r.editEvents <- editEvent(edit, time.Now()):
	default:
		r.failed(eventRefused, "kubeadm-config changes too fast for an Event on each change; the log has them all")
	}
}

// editEvent has a name that every pod arrives at, so that one of them creates it and the others find it there.
func editEvent(edit configedit.Edit, now time.Time) *corev1.Event {
	var changes []string
	for _, c := range edit.Changes {
		if c.From == c.To {
			changes = append(changes, c.Field+" changed")
		} else {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", c.Field, cmp.Or(c.From, "unset"), cmp.Or(c.To, "unset")))
		}
	}
	writer := ""
	if edit.Manager != "" {
		writer = " by " + text.Show(edit.Manager)
	}
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig + "." + edit.ID},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: rules.KindConfigMap,
			Namespace: metav1.NamespaceSystem, Name: rules.KubeadmConfig, UID: types.UID(edit.UID),
		},
		Type: corev1.EventTypeNormal, Reason: "Changed",
		Message: text.Clip(edit.Operation+writer+": "+strings.Join(changes, "; "), maxEventBytes),
		Source:  eventSource, Count: 1, FirstTimestamp: metav1.NewTime(now), LastTimestamp: metav1.NewTime(now),
	}
}

// Two tools that fight over the ConfigMap must not fill etcd with Events.
const editsPerSecond, editBurst = 1, 100

func (r *Recorder) sendEditEvents(ctx context.Context, events corev1client.EventInterface) {
	limiter := flowcontrol.NewTokenBucketRateLimiter(editsPerSecond, editBurst)
	for limiter.Wait(ctx) == nil {
		select {
		case <-ctx.Done():
		case event := <-r.editEvents:
			// kubeadm stores its change just after it has restarted an API server.
			err := retry.OnError(editBackoff, func(err error) bool {
				return !apierrors.IsAlreadyExists(err) && !apierrors.IsForbidden(err) && ctx.Err() == nil
			}, func() error {
				creating, cancel := context.WithTimeout(ctx, 10*time.Second)
				defer cancel()
				_, err := events.Create(creating, event, metav1.CreateOptions{})
				return err
			})
			if err != nil && !apierrors.IsAlreadyExists(err) && ctx.Err() == nil {
				r.failed(eventRefused, err.Error())
			}
		}
	}
}

var editBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Steps: 5}
