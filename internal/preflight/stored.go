package preflight

import (
	"context"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
)

// FetchStored gets kubeadm-config from the cluster. Absolute paths in the kubeconfig are taken
// under the root where they exist there.
func FetchStored(ctx context.Context, root Root, kubeconfig, contextName string) (*corev1.ConfigMap, error) {
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig (pass --kubeconfig or --config): %w", err)
	}
	for _, reference := range clientcmd.GetConfigFileReferences(loaded) {
		if rooted, found := root.Find(*reference); found {
			*reference = rooted
		} else if *reference != "" && !filepath.IsAbs(*reference) {
			*reference = filepath.Join(filepath.Dir(kubeconfig), *reference)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig %s: %w", kubeconfig, err)
	}
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	stored, err := client.ConfigMaps(metav1.NamespaceSystem).Get(ctx, rules.KubeadmConfig, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot get %s from the API server at %s (--config takes it from a file): %w", rules.KubeadmConfig, config.Host, err)
	}
	return stored, nil
}
