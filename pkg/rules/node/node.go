// Package node holds the checks of `certlatch preflight`. They are pure: they judge a Snapshot
// that was taken on a control-plane node.
package node

import (
	"crypto/x509"
	"strings"

	"github.com/certlatch/certlatch/internal/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// Rules returns the checks, in the order in which their findings are reported.
func Rules() []rule.Rule[*Snapshot] {
	return []rule.Rule[*Snapshot]{
		etcdFileMissing,
		etcdCertUnusable,
		etcdHandshake,
		etcdManifestDrift,
		configFileDrift,
	}
}

// ConfigFilePath is where kubespray leaves the configuration from which it made the cluster.
const ConfigFilePath = "/etc/kubernetes/kubeadm-config.yaml"

// Snapshot is what was read on one node. It holds no key material.
type Snapshot struct {
	// Config is the stored configuration.
	Config *kubeadmconfig.Config
	// Files has an entry for each path that Config or a manifest gives for etcd.
	Files map[string]File
	// APIServer and Etcd are the static pods' flags, and nil where there is no such manifest.
	APIServer, Etcd map[string]string
	// StoredSettings and FileSettings flatten Config and the file at ConfigFilePath. The second may be nil.
	StoredSettings, FileSettings map[string]string
	// Self holds this node's names and addresses, as far as its files tell.
	Self   []string
	Probes []Probe
}

// EtcdServers returns the URLs that kubeadm gives this node's API server. Its default follows the node's address family.
func (s *Snapshot) EtcdServers() kubeadmconfig.Setting {
	servers := s.Config.EtcdServers()
	if servers.Source == kubeadmconfig.Default && strings.Contains(s.APIServer["advertise-address"], ":") {
		servers.Value = "https://[::1]:2379"
	}
	return servers
}

// File is what is at one path.
type File struct {
	// Absence is empty if the file is there, and otherwise ends the sentence "The path ...".
	Absence string
	// Neighbours are the other files in the directory of an absent one.
	Neighbours   []string
	Certificates []*x509.Certificate
	// PublicKey is the DER public half of the private key in the file, if it has one.
	PublicKey []byte
}

// Probe is the result of one request to one etcd endpoint.
type Probe struct {
	Field, Endpoint string
	Identity        kubeadmconfig.Identity
	Outcome         Outcome
	// Cause is the error, and Served the certificate that the endpoint showed, if any.
	Cause  string
	Served *x509.Certificate
}

// Outcome is how a Probe ended.
type Outcome int

// The outcomes.
const (
	Answered Outcome = iota
	Unreachable
	Silent
	SpeaksTLS
	SpeaksPlainText
	ForeignCA
	WrongName
	BadServerCertificate
	RefusedClient
)
