package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/pkg/rules"
)

// Patch sends a JSON patch to a guarded object.
func (c *Client) Patch(ctx context.Context, ref rules.Ref, patch []byte) error {
	return c.Core.RESTClient().Patch(types.JSONPatchType).Namespace(metav1.NamespaceSystem).
		Resource(ref.Resource()).Name(ref.Name).Param("fieldManager", "certlatch-fix").Body(patch).Do(ctx).Error()
}

// Get reads a guarded object. A Secret comes back as a ConfigMap without data, so that its key goes no further.
func (c *Client) Get(ctx context.Context, ref rules.Ref) (*corev1.ConfigMap, error) {
	if ref.Kind == rules.KindConfigMap {
		return c.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	secret, err := c.Core.Secrets(metav1.NamespaceSystem).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return &corev1.ConfigMap{ObjectMeta: secret.ObjectMeta}, nil
}
