// Package preflight checks a control-plane node against the stored configuration, and publishes its report.
package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/internal/source/files"
	nodesource "github.com/certlatch/certlatch/internal/source/node"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Preflight is the flags of the command.
type Preflight struct {
	nodesource.Options
	Policy rules.Policy
	// Kubeconfig is empty for a pod's own account. KubeconfigIsGiven is false for the default one.
	Kubeconfig, Context string
	KubeconfigIsGiven   bool
	// ConfigFile holds the stored configuration in place of the API server, or is empty.
	ConfigFile string
	Stdin      io.Reader
	// To is the release of a coming upgrade, "next", or empty.
	To      string
	Publish bool
	// Interval is set for a reporter that keeps running.
	Interval time.Duration

	client *cluster.Client
}

// Pass is one look at the node.
type Pass struct {
	rules.Assessment
	// PublishedOn is the Node to which the report was written, or empty.
	PublishedOn string
	// Incomplete is about a file without which the results are not to be relied on. It hides none of them.
	Incomplete error

	snapshot *node.Snapshot
}

// Once looks at the node, and publishes if it was asked to. Where only the publishing fails, it returns both.
func (p *Preflight) Once(ctx context.Context) (*Pass, error) {
	pass, err := p.look(ctx)
	if err != nil || !p.Publish || pass.snapshot.IsDerived {
		return pass, err
	}
	return pass, p.publish(ctx, pass, pass.Results)
}

func (p *Preflight) look(ctx context.Context) (*Pass, error) {
	snapshot, err := p.snapshotOfStored(ctx)
	if distribution := p.Root.Distribution(); err != nil && distribution != "" && p.ConfigFile == "" {
		return nil, fmt.Errorf("this looks like a node of %s, and preflight is for kubeadm; run certlatch scan instead (%w)", distribution, err)
	}
	// Expired certificates take the API down, and that is when the files matter most.
	if _, isServer := p.Root.Find(node.ManifestDir + kubeadmconfig.APIServer + ".yaml"); errors.Is(err, errNotStored) && isServer && p.Interval == 0 {
		snapshot = node.Derived()
	} else if err != nil {
		return nil, err
	}

	options := p.Options
	options.ListDirectories = p.Publish
	pass := &Pass{snapshot: snapshot, Incomplete: cmp.Or(nodesource.Read(ctx, snapshot, options), snapshot.FileError)}
	upgradeTo, notForeseen, badTarget := rules.Target(p.To, snapshot.Config.KubernetesVersion, rules.KubeadmConfig)
	if badTarget != nil {
		return nil, badTarget
	}
	snapshot.UpgradeTo = upgradeTo
	pass.Assessment = rules.EvaluateNodeFiles(p.Policy, snapshot, time.Now())
	pass.NotChecked = append(pass.NotChecked, notForeseen...)
	if pass.Results.Action() != rules.Deny || p.Publish {
		pass.Incomplete = cmp.Or(err, pass.Incomplete)
	}
	return pass, nil
}

func (p *Preflight) snapshotOfStored(ctx context.Context) (*node.Snapshot, error) {
	stored, err := p.stored(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := node.NewSnapshot(stored.Data[kubeadmconfig.Key])
	if err != nil {
		return nil, err
	}
	snapshot.Overrides, snapshot.StoredWritten = rules.OverridesIn(stored.Annotations[rules.OverrideAnnotation]), rules.FromConfigMap(stored).Written
	if p.ConfigFile == "" || p.Publish {
		snapshot.Facts = p.known(ctx)
	}
	snapshot.FileError = p.addKubesprayFile(snapshot)
	return snapshot, nil
}

func (p *Preflight) stored(ctx context.Context) (*corev1.ConfigMap, error) {
	if p.ConfigFile == "" {
		return p.storedInCluster(ctx)
	}
	contents, err := files.Read(p.locate(p.ConfigFile), p.Stdin, rules.KubeadmConfig, func(c *files.Contents) bool { return c.KubeadmConfig != nil })
	if err != nil {
		return nil, err
	}
	return contents.KubeadmConfig, nil
}

// locate puts a file that the user named under the root, unless it is only found outside it.
func (p *Preflight) locate(file string) string {
	if rooted, found := p.Root.Find(file); found {
		return rooted
	}
	return file
}

func (p *Preflight) addKubesprayFile(snapshot *node.Snapshot) error {
	data, err := p.Root.ReadText(node.ConfigFilePath)
	if data == nil {
		return err
	}
	contents, err := files.Parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", node.ConfigFilePath, err)
	}
	snapshot.FileModified = p.Root.Modified(node.ConfigFilePath)
	snapshot.Self = append(snapshot.Self, contents.InitHosts...)
	if contents.KubeadmConfig == nil {
		return nil
	}
	return snapshot.SetConfigFile(contents.KubeadmConfig.Data[kubeadmconfig.Key])
}

// LookedAt lists what the checks had to go by.
func (p *Pass) LookedAt() string {
	seen := []string{fmt.Sprint(len(p.snapshot.Pods), " manifests"), "the files that they and kubeadm-config name"}
	if len(p.snapshot.Handshakes) > 0 {
		seen = append(seen, "etcd's answers")
	}
	return text.Join(seen)
}
