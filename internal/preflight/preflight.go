// Package preflight checks a control-plane node against the stored configuration, and publishes its report.
package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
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
	// Policy is nil for the defaults, or before an upgrade for the installed one.
	Policy *rules.Policy
	// ClusterTimeout bounds each round of requests before an upgrade.
	ClusterTimeout time.Duration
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
	if err != nil || !p.Publish {
		return pass, err
	}
	if pass.snapshot.IsDerived {
		return pass, cmp.Or(pass.Incomplete, errors.New("the report was not published, because kubeadm-config could not be read"))
	}
	return pass, p.publish(ctx, pass, pass.Results)
}

func (p *Preflight) look(ctx context.Context) (*Pass, error) {
	stored, storedErr := p.stored(ctx)
	var snapshot *node.Snapshot
	if storedErr == nil {
		snapshot, storedErr = p.snapshotOf(ctx, stored)
	}
	if storedErr != nil {
		if err := p.mayGoOnWithout(storedErr); err != nil {
			return nil, err
		}
		snapshot = node.Derived()
	}

	options := p.Options
	options.ListDirectories = p.Publish || p.To != ""
	unreadable := nodesource.Read(ctx, snapshot, options)
	if unreadable != nil && !errors.Is(unreadable, fs.ErrPermission) {
		return nil, unreadable
	}

	pass := &Pass{snapshot: snapshot}
	if len(p.Root.Mounts) > 0 && len(snapshot.Pods) == 0 && !pass.sawAnyPath() {
		return nil, fmt.Errorf("--mounts %s shows none of the node's manifests and certificates, so nothing was checked", text.List(p.Root.Mounts))
	}
	if p.To == "" {
		pass.Assessment = rules.EvaluateNodeFiles(*cmp.Or(p.Policy, new(rules.DefaultPolicy())), snapshot, time.Now())
	} else if err := p.answer(ctx, pass, stored); err != nil {
		return nil, err
	}
	if pass.Results.Action() == rules.Deny && !p.Publish {
		storedErr = nil
	}
	pass.Incomplete = cmp.Or(storedErr, unreadable, snapshot.FileError, pass.Incomplete)
	pass.settleAnswer()
	return pass, nil
}

// mayGoOnWithout returns an error unless the manifests can stand in for kubeadm-config.
// Expired certificates take the API down, and that is when the files matter most.
func (p *Preflight) mayGoOnWithout(err error) error {
	if distribution := p.Root.Distribution(); distribution != "" && p.ConfigFile == "" {
		return fmt.Errorf("this looks like a node of %s, and preflight is for kubeadm; run certlatch scan instead (%w)", distribution, err)
	}
	_, isServer := p.Root.Find(node.ManifestDir + kubeadmconfig.APIServer + ".yaml")
	// Before an upgrade, a text that kubeadm cannot read is a finding.
	if isServer && p.Interval == 0 && (errors.Is(err, errNotStored) || p.To != "" && p.ConfigFile == "") {
		return nil
	}
	return err
}

func (p *Preflight) snapshotOf(ctx context.Context, stored *corev1.ConfigMap) (*node.Snapshot, error) {
	snapshot, err := node.NewSnapshot(stored.Data[kubeadmconfig.Key])
	if err != nil {
		return nil, err
	}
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
	snapshot.Self = append(snapshot.Self, contents.InitHosts...)
	if contents.KubeadmConfig == nil {
		return nil
	}
	return snapshot.SetConfigFile(contents.KubeadmConfig.Data[kubeadmconfig.Key])
}

// sawAnyPath reports whether any of the node's files is known to be there, or to be missing.
func (p *Pass) sawAnyPath() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.snapshot.Files)), func(file node.File) bool { return !file.Unseen })
}

// LookedAt lists what the checks had to go by.
func (p *Pass) LookedAt() (seen []string) {
	kind := "file"
	if len(p.snapshot.Pods) > 0 {
		seen = append(seen, text.Count(len(p.snapshot.Pods), "static pod manifest"))
		kind = "other file"
	}
	files := 0
	for _, file := range p.snapshot.Files {
		if !file.Unseen && file.Absence == "" {
			files++
		}
	}
	seen = append(seen, text.Count(files, kind))
	if len(p.snapshot.Handshakes) > 0 {
		seen = append(seen, text.Count(len(p.snapshot.Handshakes), "etcd connection"))
	}
	return seen
}
