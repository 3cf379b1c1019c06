// Package cluster reads a live cluster: through watches for the webhook, and once for scan.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/text"
)

// ErrNoCluster means that nothing says where a cluster is.
var ErrNoCluster = errors.New("no cluster is configured: pass --kubeconfig or set KUBECONFIG")

// LoadConfig finds a cluster as kubectl does: the given file, KUBECONFIG, ~/.kube/config, the pod's account.
func LoadConfig(kubeconfig, context string) (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loadingRules(kubeconfig), &clientcmd.ConfigOverrides{CurrentContext: context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", text.WithoutKubeconfigEntries(err))
	}
	return config, nil
}

// Locate returns the kubeconfig and the context that LoadConfig uses, so that a printed command means the same cluster in any shell.
func Locate(kubeconfig, context string) shell.Destination {
	loading := loadingRules(kubeconfig)
	destination := shell.Destination{Context: context}
	if config, err := loading.Load(); err == nil {
		destination.Context = cmp.Or(context, config.CurrentContext)
	}
	for _, file := range loading.GetLoadingPrecedence() {
		absolute, _ := filepath.Abs(file)
		if _, err := os.Stat(absolute); err == nil {
			destination.Kubeconfigs = append(destination.Kubeconfigs, absolute)
		}
	}
	// With an empty kubeconfig, kubectl and certlatch use the pod's account.
	if destination.Kubeconfigs == nil {
		destination.Kubeconfigs = []string{os.DevNull}
	}
	return destination
}

// Contexts returns the names of all contexts, sorted.
func Contexts(kubeconfig string) ([]string, error) {
	config, err := loadingRules(kubeconfig).Load()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", text.WithoutKubeconfigEntries(err))
	}
	if len(config.Contexts) == 0 {
		return nil, ErrNoCluster
	}
	return slices.Sorted(maps.Keys(config.Contexts)), nil
}

func loadingRules(kubeconfig string) *clientcmd.ClientConfigLoadingRules {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = kubeconfig
	loading.MigrationRules = nil // would write to the home directory
	return loading
}

// Client reaches the API groups that certlatch reads most.
type Client struct {
	Host string
	// ServerName is the kubeconfig's tls-server-name, or empty.
	ServerName string
	Core       corev1client.CoreV1Interface
	Apps       appsv1client.AppsV1Interface
	Admission  admissionclient.AdmissionregistrationV1Interface

	config    *rest.Config
	transport http.RoundTripper
}

// NewClient makes no request.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "certlatch"
	config.ContentType = runtime.ContentTypeProtobuf
	config.WarningHandler = rest.NoWarnings{}
	config.QPS, config.Burst = 100, 300

	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	shared := &http.Client{Transport: transport}
	if config.ExecProvider != nil {
		childrenAtStart()
		shared.Transport = pluginDeadline{transport, config.ExecProvider.Command, new(sync.Once)}
	}
	core, coreErr := corev1client.NewForConfigAndClient(config, shared)
	apps, appsErr := appsv1client.NewForConfigAndClient(config, shared)
	admission, admissionErr := admissionclient.NewForConfigAndClient(config, shared)
	if err := cmp.Or(coreErr, appsErr, admissionErr); err != nil {
		return nil, err
	}
	return &Client{Host: config.Host, ServerName: config.ServerName, Core: core, Apps: apps, Admission: admission, config: config, transport: transport}, nil
}

// Reconnect makes the next request dial again, which behind a balancer may reach another API server.
func (c *Client) Reconnect() { utilnet.CloseIdleConnectionsFor(c.transport) }
