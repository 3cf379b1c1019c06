// Command floor is the benchmark's baseline: a controller-runtime webhook that allows everything.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func main() {
	var options webhook.Options
	flag.StringVar(&options.Host, "host", "127.0.0.1", "address to listen on")
	flag.IntVar(&options.Port, "port", 9443, "port to listen on")
	flag.StringVar(&options.CertDir, "cert-dir", "", "holds tls.crt and tls.key")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())

	server := webhook.NewServer(options)
	server.Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Allowed("")
	})})
	log.Fatal(server.Start(context.Background()))
}
