package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
)

// Store is where the guarded objects are. A cluster.Client is one.
type Store interface {
	Patch(ctx context.Context, ref rules.Ref, patch []byte) error
	Get(ctx context.Context, ref rules.Ref) (*corev1.ConfigMap, error)
}

// errMayBeStored is for a write that got no answer, and of which a second look did not tell either.
var errMayBeStored = errors.New("the repair may or may not have been stored")

// apply writes the change, unless someone else has edited the object since it was read.
func (p *plan) apply(ctx context.Context, store Store, timeout time.Duration) error {
	writing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := p.write(writing, store)
	if err == nil {
		return nil
	}

	// The write may have been stored and only its reply lost. A client that then tries again gets a conflict.
	looking, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch current, getErr := store.Get(looking, p.object); {
	case getErr == nil && p.isStoredIn(current):
		return nil
	case apierrors.IsConflict(err) && getErr == nil:
		return fmt.Errorf("%s was edited after it was read, so it was left alone; run fix again", p.object.Name)
	case isRefusal(err):
		return err
	}
	return fmt.Errorf("%w: %w", errMayBeStored, err)
}

// In a loop the Secret is signed again dozens of times a second, and each signing is a conflict.
const maxTriesInALoop = 100

func (p *plan) write(ctx context.Context, store Store) (err error) {
	version := p.read.ResourceVersion
	for range maxTriesInALoop {
		// This makes the patch fail with a conflict unless the object is at that version.
		patch, _ := json.Marshal(append([]operation{{"replace", "/metadata/resourceVersion", &version}}, p.patch...))
		err = store.Patch(ctx, p.object, patch)
		if !apierrors.IsConflict(err) || p.object.Kind != rules.KindSecret {
			return err
		}
		current, getErr := store.Get(ctx, p.object)
		if getErr != nil || !maps.Equal(namesOf(&current.ObjectMeta), namesOf(p.read)) {
			return err
		}
		version = current.ResourceVersion
	}
	return err
}

func (p *plan) isStoredIn(current *corev1.ConfigMap) bool {
	if p.object.Kind == rules.KindConfigMap {
		return current.Data[kubeadmconfig.Key] == *p.patch[0].Value
	}
	for key := range current.Annotations {
		if slices.Contains(p.patch, operation{Op: "remove", Path: annotationPath(key)}) {
			return false
		}
	}
	return true
}

// isRefusal is true if the API server has said no, so that nothing was stored.
func isRefusal(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return false
	}
	code := status.Status().Code
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusRequestTimeout && code != http.StatusConflict
}
