// Package server is the part of a k3s server that writes the serving Secret: the real
// dynamiclistener, wired as k3s wires it. Each module beside this one pins a library version.
package server

import (
	"context"
	"crypto"
	"crypto/tls"
	"flag"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/rancher/dynamiclistener"
	"github.com/rancher/dynamiclistener/storage/file"
	"github.com/rancher/dynamiclistener/storage/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Storage builds the library's Kubernetes storage, whose types differ between versions.
// It must withhold its client until connected reports true.
type Storage func(ctx context.Context, config *rest.Config, connected func() bool, secret string,
	backing dynamiclistener.TLSStorage) dynamiclistener.TLSStorage

var (
	kubeconfig = flag.String("kubeconfig", "", "the cluster to write to")
	agent      = flag.String("user-agent", "", "names the field manager")
	secret     = flag.String("secret", "k3s-serving", "the Secret in kube-system")
	listen     = flag.String("listen", "127.0.0.1:0", "address to serve on")
	dataDir    = flag.String("data-dir", "", "holds ca.crt, ca.key and the cached Secret")
	sans       = flag.String("sans", "", "configured names, separated by commas")
	lag        = flag.Duration("lag", 0, "delay of watch events")
	window     = flag.Int("renewal-days", 120, "renew a certificate that expires within this many days")
	rotate     = flag.Bool("rotate", false, "start with a new key, as after k3s certificate rotate")
)

// Main serves until the process is ended.
func Main(storage Storage) {
	flag.Parse()
	log.Fatal(serve(storage))
}

func serve(storage Storage) error {
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	config.UserAgent = *agent
	config.QPS, config.Burst = 100, 100
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return laggingWatches{next, *lag} })

	ca, err := tls.LoadX509KeyPair(filepath.Join(*dataDir, "ca.crt"), filepath.Join(*dataDir, "ca.key"))
	if err != nil {
		return err
	}
	tcp, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}

	// k3s listens before its API server is up.
	started := time.Now()
	connected := func() bool { return time.Since(started) > 500*time.Millisecond }
	cache := memory.NewBacked(file.New(filepath.Join(*dataDir, "dynamic-cert.json")))

	listener, handler, err := dynamiclistener.NewListener(tcp,
		storage(context.Background(), config, connected, *secret, cache),
		ca.Leaf, ca.PrivateKey.(crypto.Signer),
		dynamiclistener.Config{
			CN:                  "k3s",
			Organization:        []string{"k3s"},
			SANs:                strings.Split(*sans, ","),
			ExpirationDaysCheck: *window,
			RegenerateCerts:     func() bool { return *rotate },
		})
	if err != nil {
		return err
	}
	return (&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}
