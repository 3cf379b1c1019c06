// A test server on dynamiclistener v0.8.4.
package main

import (
	"context"

	"github.com/rancher/dynamiclistener"
	"github.com/rancher/dynamiclistener/storage/kubernetes"
	"github.com/rancher/wrangler/v3/pkg/generated/controllers/core"
	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/test/k3s/server"
)

func main() {
	server.Main(func(ctx context.Context, config *rest.Config, connected func() bool, secret string,
		backing dynamiclistener.TLSStorage,
	) dynamiclistener.TLSStorage {
		return kubernetes.New(ctx, func() *core.Factory {
			if !connected() {
				return nil
			}
			return core.NewFactoryFromConfigOrDie(config)
		}, "kube-system", secret, backing)
	})
}
