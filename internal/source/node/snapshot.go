// Package node reads a control-plane node for the checks in pkg/rules/node. It writes nothing,
// and connects only to the configured etcd endpoints.
package node

import (
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

const manifestDir = "/etc/kubernetes/manifests/"

// Options say what to read.
type Options struct {
	Root Root
	// Node is this node's name, if it is known.
	Node string
	// ListDirectories also reads what a node report needs.
	ListDirectories bool
	// Offline skips the connections to etcd, and Timeout bounds them.
	Offline bool
	Timeout time.Duration
}

// Read adds to a Snapshot what the node has of the files that its configurations name.
func Read(ctx context.Context, snapshot *node.Snapshot, o Options) error {
	r := &reader{Snapshot: snapshot, root: o.Root, keys: map[string]crypto.Signer{}}
	r.APIServer, r.Etcd = r.readFlags("kube-apiserver.yaml"), r.readFlags("etcd.yaml")
	r.Self = append(r.Self, o.Node, r.APIServer["advertise-address"], r.Etcd["name"])
	if name, err := os.Hostname(); err == nil && o.Root.Dir == "/" {
		r.Self = append(r.Self, name)
	}
	for _, file := range r.Config.Files() {
		r.readPKI(file.Value)
	}
	for _, file := range []string{
		r.APIServer["etcd-certfile"], r.APIServer["etcd-keyfile"],
		r.FileSettings["etcd.external.certFile"], r.FileSettings["etcd.external.keyFile"],
	} {
		r.readPKI(file)
	}
	if r.err != nil {
		return r.err
	}
	if o.ListDirectories {
		r.listDirectories()
	}
	if !o.Offline {
		r.Probes = r.probeAll(ctx, o.Timeout)
	}
	return nil
}

// reader fills a Snapshot. The keys stay here, for the probes.
type reader struct {
	*node.Snapshot
	root Root
	keys map[string]crypto.Signer
	// err is the first failure that makes the result unreliable.
	err error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) readPKI(path string) {
	if _, done := r.Files[path]; done || path == "" {
		return
	}
	data, err := r.root.read(path)
	absent, isAbsence := errors.AsType[absence](err)
	switch {
	case isAbsence:
		r.Files[path] = node.File{Absence: string(absent), Neighbours: r.root.neighbours(path)}
	case errors.Is(err, errUnseen):
		r.Files[path] = node.File{Unseen: true}
	case err != nil:
		r.fail(err)
	default:
		r.Files[path], r.keys[path] = parsePKI(data)
	}
}

// parsePKI leaves empty what does not parse, which the checks report.
func parsePKI(data []byte) (node.File, crypto.Signer) {
	var file node.File
	file.Certificates, _ = certutil.ParseCertsPEM(data)
	parsed, _ := keyutil.ParsePrivateKeyPEM(data)
	key, isKey := parsed.(crypto.Signer)
	if isKey {
		file.PublicKey, _ = x509.MarshalPKIXPublicKey(key.Public())
	}
	return file, key
}

// readFlags returns a static pod's flags, or nil if the node has no such pod.
func (r *reader) readFlags(name string) map[string]string {
	data, err := r.root.ReadText(manifestDir + name)
	if data == nil {
		r.fail(err)
		return nil
	}
	var pod corev1.Pod
	err = yamlguard.CheckAliases(string(data))
	if err == nil {
		err = yaml.Unmarshal(data, &pod)
	}
	if err == nil && len(pod.Spec.Containers) == 0 {
		err = errors.New("it has no container")
	}
	if err != nil {
		r.fail(fmt.Errorf("%s is not a Pod: %s", manifestDir+name, yamlguard.Cause(err)))
		return nil
	}
	return parseFlags(append(pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args...))
}

// parseFlags reads --name=value, --name value, and a bare --name, which means true.
func parseFlags(words []string) map[string]string {
	flags := map[string]string{}
	for i, word := range words {
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !joined {
			if value = "true"; i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
				value = words[i+1]
			}
		}
		flags[strings.ReplaceAll(name, "_", "-")] = text.WithoutKey(value)
	}
	return flags
}
