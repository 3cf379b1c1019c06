// Package cluster reads a live cluster: through watches for the webhook, and once for scan.
package cluster

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrNoCluster means that nothing says where a cluster is.
var ErrNoCluster = errors.New("no cluster is configured: pass --kubeconfig or set KUBECONFIG")

// LoadConfig finds a cluster as kubectl does: the given file, KUBECONFIG, ~/.kube/config, the pod's account.
func LoadConfig(kubeconfig, context string) (*rest.Config, error) {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = kubeconfig
	loading.MigrationRules = nil // would write to the home directory
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &clientcmd.ConfigOverrides{CurrentContext: context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return config, nil
}

// NewClient returns a client for the core API, the only one that the webhook uses.
func NewClient(config *rest.Config) (corev1client.CoreV1Interface, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "certlatch"
	config.ContentType = runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	config.QPS, config.Burst = 20, 30
	return corev1client.NewForConfig(config)
}
