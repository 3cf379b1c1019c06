// Package node reads a control-plane node for the checks in pkg/rules/node. It writes nothing,
// and connects only to the configured etcd endpoints.
package node

import (
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"os"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/certlatch/certlatch/pkg/rules/node"
)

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
	r.readManifests()
	r.Self = append(r.Self, o.Node, r.APIServer["advertise-address"], r.Etcd["name"])
	if name, err := os.Hostname(); err == nil && o.Root.Dir == "/" {
		r.Self = append(r.Self, name)
	}
	for _, file := range r.Config.Files() {
		r.readPKI(file.Value, r.Config.HostPathOf(file))
	}
	for _, file := range []string{
		r.APIServer["etcd-certfile"], r.APIServer["etcd-keyfile"],
		r.FileSettings["etcd.external.certFile"], r.FileSettings["etcd.external.keyFile"],
	} {
		r.readPKI(file, file)
	}
	for _, file := range r.MountedFiles() {
		r.lookFor(file.Value)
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

// readPKI reads the file at onHost, and notes it under the path by which it is configured.
func (r *reader) readPKI(path, onHost string) {
	if _, done := r.Files[path]; done || path == "" {
		return
	}
	data, err := r.root.read(onHost)
	absent, isAbsence := errors.AsType[absence](err)
	switch {
	case isAbsence:
		r.Files[path] = node.File{Absence: string(absent), Neighbours: r.root.neighbours(onHost)}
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

// lookFor notes whether a file is there, and does not open it.
func (r *reader) lookFor(path string) {
	if _, done := r.Files[path]; done {
		return
	}
	_, err := r.root.locate(path)
	absent, isAbsence := errors.AsType[absence](err)
	r.Files[path] = node.File{Absence: string(absent), Unseen: err != nil && !isAbsence}
}
