// Package node reads a control-plane node for the checks in pkg/rules. It writes nothing,
// and connects only to etcd.
package node

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

// Options say what to read.
type Options struct {
	Root Root
	// Node is this node's name, if the user gave it.
	Node string
	// ListDirectories also reads what a node report needs.
	ListDirectories bool
	// Offline skips the connections to etcd, and Timeout bounds them.
	Offline bool
	Timeout time.Duration
	// WaitForEtcd is how long to keep asking a member of stacked etcd that may only be restarting.
	WaitForEtcd time.Duration
	// PatchDir is the directory of kubeadm's patches that the user named.
	PatchDir string
}

// Read adds to a Snapshot what the node has of the files that its configurations and its static pods name.
// A file that cannot be read stops nothing. If the user may not read etcd's files or the manifests, next to nothing
// was checked, and the error is fs.ErrPermission. After any other error, the Snapshot is of no use.
func Read(ctx context.Context, snapshot *node.Snapshot, o Options) error {
	r := &reader{Snapshot: snapshot, root: o.Root, keys: map[string]crypto.Signer{}, manifests: map[string]*corev1.Pod{}}
	r.NodeName, r.Offline, r.Unread = o.Node, o.Offline, map[string]node.Unread{}
	r.HostName = o.Root.HostName()
	r.readManifests()
	if r.IsDerived {
		r.Derive()
	}
	r.SettlePKI()
	r.readEtcdFiles()
	notPermitted := r.notPermitted

	for _, file := range r.KeyFiles() {
		r.readPKI(file, file)
	}
	r.readKubeconfigs()
	r.readEncryption()
	r.lookForOtherFiles()
	r.lookAtNewVolumes()
	r.readAPIVersions()
	r.readKubelet()
	if err := r.readPatches(o.PatchDir); err != nil {
		return err
	}
	r.Self = append(r.Self, o.Node, r.APIServer().Last("advertise-address"), r.Etcd().Last("name"), r.HostName)
	if name, err := r.NameToPublishUnder(""); err == nil {
		r.Self = append(r.Self, name)
	}

	if o.ListDirectories {
		r.listDirectories()
		r.readSpareTokenKeys()
	}
	if !o.Offline {
		r.askEtcd(ctx, o)
	}
	return notPermitted
}

// reader fills a Snapshot. The private keys stay here.
type reader struct {
	*node.Snapshot
	root      Root
	keys      map[string]crypto.Signer
	manifests map[string]*corev1.Pod
	// notPermitted is about the first file that the user may not read.
	notPermitted error
}

// noteUnread puts a file on the list of what was not checked.
func (r *reader) noteUnread(file string, err error) {
	unread := node.Unread{Why: "could not be read: " + err.Error()}
	switch absent, isAbsence := errors.AsType[absence](err); {
	case isAbsence:
		unread = node.Unread{Why: string(absent) + ", so it was not checked"}
	case errors.Is(err, errUnseen):
		unread = node.Unread{Why: "is outside the mounts, so it was not checked", Remedy: "Run on the node itself: sudo certlatch preflight"}
	case errors.Is(err, fs.ErrPermission):
		unread = node.Unread{Why: "could not be read: permission denied", Remedy: "Run as root: sudo certlatch preflight"}
		r.notPermitted = cmp.Or(r.notPermitted, fmt.Errorf("cannot read %s: %w; run preflight as root", text.Show(file), fs.ErrPermission))
	}
	r.Unread[file] = unread
}

func (r *reader) readEtcdFiles() {
	for _, file := range r.Config.Files() {
		r.readPKI(file.Value, r.Config.HostPathOf(file))
	}
	for _, file := range slices.Concat(
		r.APIServer()["etcd-certfile"], r.APIServer()["etcd-keyfile"],
		r.FileSettings[kubeadmconfig.CertFileField], r.FileSettings[kubeadmconfig.KeyFileField],
	) {
		r.readPKI(file, file)
	}
}

var errUnknownAlgorithm = errors.New("this build of certlatch does not know its algorithm")

// readPKI reads the file at onHost, and notes it under the path by which it is configured.
func (r *reader) readPKI(configured, onHost string) node.File {
	if file, done := r.Files[configured]; done || configured == "" {
		return file
	}
	var file node.File
	data, err := r.root.read(onHost)
	if chain.HasUnknownAlgorithm(data) {
		err = errUnknownAlgorithm
	}
	absent, isAbsence := errors.AsType[absence](err)
	switch {
	case isAbsence:
		file = node.File{Absence: string(absent), Neighbours: r.root.neighbours(onHost)}
	case err != nil:
		file.Unseen = true
		r.noteUnread(onHost, err)
	default:
		file, r.keys[configured] = parsePKI(data)
		file.PublicKeys, file.Modified = publicKeysIn(data), r.root.Modified(onHost)
	}
	r.Files[configured] = file
	return file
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

// publicKeysIn reads a file as the API server reads --service-account-key-file.
func publicKeysIn(data []byte) [][]byte {
	var all [][]byte
	keys, _ := keyutil.ParsePublicKeysPEM(data)
	for _, key := range keys {
		if der, err := x509.MarshalPKIXPublicKey(key); err == nil {
			all = append(all, der)
		}
	}
	return all
}

// lookForOtherFiles notes whether they are there, and opens none.
func (r *reader) lookForOtherFiles() {
	lookFor := func(file string) error {
		if _, done := r.Files[file]; done {
			return nil
		}
		_, err := r.root.locate(file)
		if absent, isAbsence := errors.AsType[absence](err); isAbsence || errors.Is(err, errTooLarge) {
			r.Files[file] = node.File{Absence: string(absent)}
			return nil
		}
		r.Files[file] = node.File{Unseen: err != nil}
		return err
	}
	for _, file := range r.Config.MountedFiles() {
		if err := lookFor(file.Value); err != nil {
			r.noteUnread(file.Value, err)
		}
	}
	// Nothing goes unchecked without the rest.
	_ = lookFor(node.RotatedKubeletPair)
	if r.StoredPKI != "" {
		_ = lookFor(path.Join(r.StoredPKI, "ca.crt"))
	}
}

func (r *reader) readSpareTokenKeys() {
	const most = 8
	signing := r.FileOf(kubeadmconfig.APIServer, "service-account-signing-key-file")
	if signing == "" {
		return
	}
	for _, name := range r.root.neighbours(signing) {
		file := path.Join(path.Dir(signing), name)
		if !strings.HasSuffix(name, ".pub") || len(r.SpareTokenKeys) == most {
			continue
		}
		if data, err := r.root.read(file); err == nil {
			entry := r.Files[file]
			entry.PublicKeys = publicKeysIn(data)
			r.Files[file], r.SpareTokenKeys = entry, append(r.SpareTokenKeys, file)
		}
	}
}
