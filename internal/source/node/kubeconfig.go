package node

import (
	"fmt"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// LoadKubeconfig reads one of the node's kubeconfigs. Absolute paths in it are taken under the root where they exist there.
func (r Root) LoadKubeconfig(kubeconfig, contextName string) (*rest.Config, error) {
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig (pass --kubeconfig or --config): %w", err)
	}
	for _, reference := range clientcmd.GetConfigFileReferences(loaded) {
		if rooted, found := r.Find(*reference); found {
			*reference = rooted
		} else if *reference != "" && !filepath.IsAbs(*reference) {
			*reference = filepath.Join(filepath.Dir(kubeconfig), *reference)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig %s: %w", kubeconfig, err)
	}
	return config, nil
}
