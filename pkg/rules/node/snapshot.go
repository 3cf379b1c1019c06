// Package node is what was read on one control-plane node. It judges nothing, and holds no key material.
package node

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// NewSnapshot starts a Snapshot from the text of the stored ClusterConfiguration.
func NewSnapshot(stored string) (*Snapshot, error) {
	config, err := readConfig(stored)
	if err != nil {
		return nil, fmt.Errorf("the stored configuration cannot be read: %w", err)
	}
	return &Snapshot{Config: config, StoredSettings: kubeadmconfig.Settings(stored), Files: map[string]File{}, Pods: map[string]facts.Pod{}}, nil
}

// SetConfigFile adds the ClusterConfiguration in the file at ConfigFilePath.
func (s *Snapshot) SetConfigFile(document string) error {
	config, err := readConfig(document)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", ConfigFilePath, err)
	}
	s.FileConfig, s.FileSettings = config, kubeadmconfig.Settings(document)
	return nil
}

func readConfig(document string) (*kubeadmconfig.Config, error) {
	config := kubeadmconfig.Read(document)
	if config.Decoded && len(config.Fatal) == 0 {
		return config, nil
	}
	problem := slices.Concat(config.Fatal, config.Unchecked)[0]
	return nil, fmt.Errorf("%s: %s", problem.Field, strings.TrimSpace(problem.Detail+" "+problem.Advice))
}

// ConfigFilePath is where kubespray leaves the configuration from which it made the cluster.
const ConfigFilePath = "/etc/kubernetes/kubeadm-config.yaml"

// Snapshot is what was read on one node. It holds no key material.
type Snapshot struct {
	// Config is the stored configuration, but with the certificatesDir that the node uses if StoredPKI is set.
	Config    *kubeadmconfig.Config
	StoredPKI string
	// IsDerived is true if the manifests stand in for kubeadm-config, which could not be read.
	IsDerived bool
	// IsObserved is true if no file was read, and all comes from the API and the server's answer.
	IsObserved bool
	// FileConfig is the one in the file at ConfigFilePath, or nil.
	FileConfig *kubeadmconfig.Config
	// FileError says why that file could not be read, if it is there.
	FileError error
	// Files has an entry for each path that Config or a manifest gives for etcd, and for each of MountedFiles
	// and KeyFiles.
	// Behind an argument's path it has the file that the pod will see there.
	Files map[string]File
	// HostPaths says what is at the host path of each of NewVolumes. One that could not be seen has no entry.
	HostPaths map[string]PathKind
	// Directories are those that hold one of Config's files, by path. Only a Report needs them.
	// One that could not be listed is nil.
	Directories map[string]Directory
	// Pods are the static pods in full, by name, such as kube-scheduler.
	Pods map[string]facts.Pod
	// StoredSettings and FileSettings flatten Config and the file at ConfigFilePath. The second may be nil.
	StoredSettings, FileSettings map[string][]string
	// Self holds this node's names and addresses, as far as its files tell.
	Self       []string
	Handshakes []Handshake
	// Offline is true if etcd was not asked.
	Offline bool
	// UpgradeTo is the minor of a coming upgrade, or zero.
	UpgradeTo uint

	// Kubeconfigs has an entry for each of KubeconfigFiles.
	Kubeconfigs map[string]Kubeconfig
	// SpareTokenKeys are the files of public keys beside the token signing key, which an edit may name next.
	SpareTokenKeys []string
	// Encryption is nil if the API server's encryption file could not be read.
	Encryption         facts.Encryption
	EncryptionModified time.Time
	// EncryptionFault says why the API server would exit on that file. It ends the sentence "The path ...".
	EncryptionFault string
	// Shadows has the other files that define one of the Pods, by component.
	Shadows map[string][]string
	// HasNoManifests is true if all four are known to be absent.
	HasNoManifests bool
	// Patches is nil unless a directory of patches is known, and Kubelet unless the kubelet's files could be read.
	Patches *facts.Patches
	Kubelet *facts.Kubelet
	// MayHavePublishedPatches is true if nothing named a directory of patches, and the node's last report was not at hand.
	MayHavePublishedPatches bool
	// Members and Alarms are etcd's, as one of the Handshakes got them.
	Members []Member
	Alarms  []string
	// EtcdUnseen says why they are unknown although etcd answered.
	EtcdUnseen string
	// Unread has the files that should have been checked, and could not be read, by their path on the node.
	Unread map[string]Unread

	// NodeName is the name that the user gave for this node.
	NodeName string
	// HostName is empty where the files are another machine's.
	HostName string
	// Facts come from the cluster, as far as it could be read.
	Facts facts.Facts
}

// RecallPatches takes the patches from the node's last report, if that was read only after the files.
func (s *Snapshot) RecallPatches(last *facts.Report, now time.Time) {
	if s.MayHavePublishedPatches && last.CountsAt(now) {
		s.Patches = last.Patches
	}
}

// Unread is why a file could not be read, and what to do about that.
type Unread struct {
	// Why ends the sentence "The path ...".
	Why, Remedy string
	// IsBroken is true if the fault is in the file, and not in the way it was looked at.
	IsBroken bool
}

// Kubeconfig is the current context of one kubeconfig file.
type Kubeconfig struct {
	// Absence and Unseen are as for a File. Fault says why one that is there cannot be used.
	Absence, Fault string
	Unseen         bool
	// Server is a URL. ServerName replaces its host when the certificate is checked.
	Server, ServerName string
	// VerifiesServer is true if it names a CA and does not skip the check. HasCertificate is false for a token or a plugin.
	VerifiesServer, HasCertificate bool
	CA, Cert, Key                  File
	// CertFile and KeyFile are empty where the kubeconfig embeds them.
	CertFile, KeyFile string
	Modified          time.Time
}

// EtcdServers returns the URLs that kubeadm gives this node's API server. Its default follows the node's address family.
func (s *Snapshot) EtcdServers() kubeadmconfig.Setting {
	servers := s.Config.EtcdServers()
	if servers.Source == kubeadmconfig.Default && strings.Contains(s.APIServer().Last("advertise-address"), ":") {
		servers.Value = "https://[::1]:2379"
	}
	return servers
}

// Directory holds the names that resolve to a regular file, or that may.
type Directory map[string]File

// File is what is at one path.
type File struct {
	// Absence is empty if the file is there, and otherwise ends the sentence "The path ...".
	Absence string
	// Unseen is true where the reader could not look, so that nothing is known of the path.
	Unseen bool
	// Neighbours are the other files in the directory of an absent one.
	Neighbours   []string
	Certificates []*x509.Certificate
	// PublicKey is the DER public half of the private key in the file, if it has one.
	PublicKey []byte
	// PublicKeys are all that the API server would take from it as token keys, in DER.
	PublicKeys [][]byte
	// APIVersion is read only from the configuration's VersionedFiles.
	APIVersion string
	Modified   time.Time
}

// Handshake is the result of one request to one etcd endpoint.
type Handshake struct {
	Field, Endpoint string
	Identity        kubeadmconfig.Identity
	Reply           Reply
	// Cause is the error, and Served the certificate that the endpoint showed, if any.
	Cause  string
	Served *x509.Certificate
	// Cluster is the ID of the etcd cluster that answered, or zero.
	Cluster uint64
}

// MembersField is the Field of a Handshake with an endpoint that etcd's own list of members gave.
const MembersField = "etcd members"

// Member is one of etcd's. One that has never started has no name.
type Member struct {
	ID                   uint64
	Name                 string
	PeerURLs, ClientURLs []string
	IsLearner            bool
}

// Reply is how a Handshake ended.
type Reply int

// The replies.
const (
	Answered Reply = iota
	Unreachable
	Silent
	SpeaksTLS
	SpeaksPlainText
	ForeignCA
	WrongName
	BadServerCertificate
	RefusedClient
	NoLeader
)
