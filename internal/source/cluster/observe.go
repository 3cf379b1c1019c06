package cluster

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Observe returns the versions that a Secret in kube-system goes through during the next while.
func (c *Client) Observe(ctx context.Context, name string, while time.Duration) ([]rules.Sighting, error) {
	secrets := c.Core.Secrets(metav1.NamespaceSystem)
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	list, err := secrets.List(ctx, options)
	if err != nil {
		return nil, err
	}
	var sightings []rules.Sighting
	for i := range list.Items {
		sightings = append(sightings, rules.Sighting{Object: rules.FromSecret(&list.Items[i])})
	}

	options.ResourceVersion = list.ResourceVersion
	events, err := secrets.Watch(ctx, options)
	if err != nil {
		return nil, err
	}
	defer events.Stop()
	start, done := time.Now(), time.After(while)
	for {
		select {
		case <-done:
			return sightings, nil
		case event, open := <-events.ResultChan():
			// A watch that died must not pass for a quiet Secret.
			if !open {
				return nil, errors.New("the watch ended early")
			}
			if event.Type == apiwatch.Error {
				return nil, apierrors.FromObject(event.Object)
			}
			if event.Type == apiwatch.Added || event.Type == apiwatch.Modified {
				sightings = append(sightings, rules.Sighting{Object: rules.FromSecret(event.Object.(*corev1.Secret)), After: time.Since(start)})
			}
		}
	}
}
