package preflight

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// errNotStored starts the error of any failure to get kubeadm-config from the cluster.
var errNotStored = errors.New("cannot get " + rules.KubeadmConfig + " from the API server")

func (p *Preflight) storedInCluster(ctx context.Context) (stored *corev1.ConfigMap, err error) {
	err = p.call(ctx, func(ctx context.Context, client *cluster.Client) error {
		stored, err = client.Get(ctx, rules.Ref{Kind: rules.KindConfigMap, Name: rules.KubeadmConfig})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w (--config takes it from a file): %w", errNotStored, err)
	}
	return stored, nil
}

// known tells the checks which addresses are other servers'. The checks also work without them.
func (p *Preflight) known(ctx context.Context) facts.Facts {
	if p.client == nil {
		// This only chooses between admin.conf and kubelet.conf.
		_, _ = p.storedInCluster(ctx)
	}
	if p.client == nil {
		return facts.Facts{}
	}
	return p.client.Facts(ctx, p.Timeout)
}

// call makes a request. Where the default admin.conf is damaged or refused, it tries kubelet.conf, which rotates by itself.
func (p *Preflight) call(ctx context.Context, request func(context.Context, *cluster.Client) error) (err error) {
	if p.client == nil {
		p.client, err = p.connect(p.Kubeconfig)
	}
	// Without any admin.conf this is hardly a control-plane node.
	isDamaged := err != nil && !errors.Is(err, fs.ErrNotExist)
	if err == nil {
		err = p.try(ctx, p.client, request)
	}
	if p.KubeconfigIsGiven || !isDamaged && !isRefusal(err) {
		return err
	}
	asKubelet, kubeletErr := p.connect(node.KubeletKubeconfig)
	if kubeletErr == nil {
		kubeletErr = p.try(ctx, asKubelet, request)
	}
	if kubeletErr == nil {
		p.client, p.Kubeconfig = asKubelet, node.KubeletKubeconfig
		return nil
	}
	return err
}

// Where one API server has a token key of its own, a request fails or not by which of them it reaches. That is
// just when the report is needed.
const maxDials = 10

func (p *Preflight) try(ctx context.Context, client *cluster.Client, request func(context.Context, *cluster.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	err := request(ctx, client)
	for dials := 1; apierrors.IsUnauthorized(err) && dials < maxDials; dials++ {
		client.Reconnect()
		err = request(ctx, client)
	}
	return err
}

func isRefusal(err error) bool {
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	alert, isNetwork := errors.AsType[*net.OpError](err)
	return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) || distrusted || isNetwork && alert.Op == "remote error"
}

func (p *Preflight) connect(kubeconfig string) (*cluster.Client, error) {
	var config *rest.Config
	var err error
	switch {
	case kubeconfig == "":
		config, err = rest.InClusterConfig()
	case p.KubeconfigIsGiven:
		config, err = p.Root.LoadKubeconfig(p.locate(kubeconfig), p.Context)
	default:
		config, err = p.Root.LoadOwnKubeconfig(kubeconfig, p.Context)
	}
	if err != nil {
		return nil, err
	}
	return cluster.NewClient(config)
}

// Destination is the cluster that was read, or zero.
func (p *Preflight) Destination() shell.Destination {
	if p.client == nil || p.Kubeconfig == "" {
		return shell.Destination{}
	}
	return cluster.Locate(p.locate(p.Kubeconfig), p.Context)
}
