// Package fix applies the repairs that a scan's findings have.
package fix

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/repair"
	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/serving"
)

// Change is a plan, and the state of the object that it was made for.
type Change struct {
	*repair.Plan
	read *metav1.ObjectMeta
}

// Changes returns one for each object with a known repair.
func Changes(s *scan.Scan) ([]Change, error) {
	var changes []Change
	if s.KubeadmConfig != nil {
		plan, err := repair.ForConfigMap(s.KubeadmConfig, s.Results)
		if err != nil {
			return nil, fmt.Errorf("cannot repair %s: %w", rules.KubeadmConfig, err)
		}
		if plan != nil {
			changes = append(changes, Change{plan, &s.KubeadmConfig.ObjectMeta})
		}
	}
	for _, secret := range s.Secrets {
		if plan := repair.ForSecret(secret, s.Results); plan != nil {
			changes = append(changes, Change{plan, secret})
		}
	}
	return changes, nil
}

// SaveUndo writes the patch that undoes the change to a new file in a directory, and returns its path.
func (c Change) SaveUndo(dir string) (string, error) {
	data, err := json.MarshalIndent(c.Undo, "", "  ")
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "certlatch-undo-"+c.Object.Name+"-"+time.Now().UTC().Format("20060102T150405")+"-*.json")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := file.Write(append(data, '\n')); err != nil {
		return "", err
	}
	return file.Name(), file.Sync()
}

// In a loop the Secret is signed again dozens of times a second, and each signing is a conflict.
const maxTriesInALoop = 100

// Apply writes the change, unless someone else has edited the object since it was read.
func (c Change) Apply(ctx context.Context, client *cluster.Client) error {
	version := c.read.ResourceVersion
	for range maxTriesInALoop {
		patch, err := json.Marshal(c.PatchAt(version))
		if err != nil {
			return err
		}
		err = client.Core.RESTClient().Patch(types.JSONPatchType).Namespace(metav1.NamespaceSystem).
			Resource(c.Object.Resource()).Name(c.Object.Name).Param("fieldManager", "certlatch-fix").Body(patch).Do(ctx).Error()
		if !apierrors.IsConflict(err) {
			return err
		}
		if version = c.versionIfOnlyResigned(ctx, client); version == "" {
			break
		}
	}
	return fmt.Errorf("%s was edited after it was read, so it was left alone; run fix again", c.Object.Name)
}

// versionIfOnlyResigned returns a Secret's new resourceVersion if its names are as they were read, and otherwise "".
func (c Change) versionIfOnlyResigned(ctx context.Context, client *cluster.Client) string {
	if c.Object.Kind != rules.KindSecret {
		return ""
	}
	secret, err := client.Core.Secrets(metav1.NamespaceSystem).Get(ctx, c.Object.Name, metav1.GetOptions{})
	if err != nil || !maps.Equal(namesOf(&secret.ObjectMeta), namesOf(c.read)) {
		return ""
	}
	return secret.ResourceVersion
}

func namesOf(meta *metav1.ObjectMeta) map[string]string {
	names := maps.Clone(meta.Annotations)
	maps.DeleteFunc(names, func(key, _ string) bool { return !strings.HasPrefix(key, serving.NamePrefix) })
	return names
}
