// Package preflight checks a control-plane node: it joins the stored configuration with what the node has.
package preflight

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/source/files"
	nodesource "github.com/certlatch/certlatch/internal/source/node"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Check is one node's preflight.
type Check struct {
	nodesource.Options
	Policy rules.Policy
}

// Run reads the node against the stored configuration, and judges it.
func (c Check) Run(ctx context.Context, stored *corev1.ConfigMap) (*node.Snapshot, rules.Results, error) {
	snapshot, err := node.NewSnapshot(stored.Data[kubeadmconfig.Key])
	if err != nil {
		return nil, nil, err
	}
	// Only one check needs that file, so a fault in it must not hide what the others find.
	snapshot.FileError = c.addConfigFile(snapshot)
	if err := nodesource.Read(ctx, snapshot, c.Options); err != nil {
		return nil, nil, err
	}
	return snapshot, rules.EvaluateNode(c.Policy, snapshot, time.Now()), nil
}

func (c Check) addConfigFile(snapshot *node.Snapshot) error {
	data, err := c.Root.ReadText(node.ConfigFilePath)
	if data == nil {
		return err
	}
	contents, err := files.Parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", node.ConfigFilePath, err)
	}
	snapshot.Self = append(snapshot.Self, contents.InitHosts...)
	if contents.KubeadmConfig == nil {
		return nil
	}
	return snapshot.SetConfigFile(contents.KubeadmConfig.Data[kubeadmconfig.Key])
}
