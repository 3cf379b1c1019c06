package node

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/model/chain"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

func (r *reader) readKubeconfigs() {
	r.Kubeconfigs = map[string]node.Kubeconfig{}
	for _, file := range r.KubeconfigFiles() {
		data, err := r.root.read(file)
		absent, isAbsence := errors.AsType[absence](err)
		switch {
		case isAbsence:
			r.Kubeconfigs[file] = node.Kubeconfig{Absence: string(absent)}
		case err != nil:
			r.Kubeconfigs[file] = node.Kubeconfig{Unseen: true}
			r.noteUnread(file, err)
		default:
			r.Kubeconfigs[file] = r.parseKubeconfig(data, file)
		}
	}
}

func (r *reader) parseKubeconfig(data []byte, kubeconfig string) node.Kubeconfig {
	// The parser's error could quote a key.
	broken := node.Kubeconfig{Fault: "it is not a kubeconfig"}
	if yamlguard.CheckAliases(string(data)) != nil {
		return broken
	}
	config, err := clientcmd.Load(data)
	if err != nil {
		return broken
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil || config.AuthInfos[current.AuthInfo] == nil {
		return node.Kubeconfig{Fault: "it has no current context with a cluster and a user"}
	}
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]

	// A kubeconfig either embeds a certificate or names a file.
	load := func(embedded []byte, file string) (node.File, string) {
		if chain.HasUnknownAlgorithm(embedded) {
			r.noteUnread(kubeconfig, errUnknownAlgorithm)
			return node.File{Unseen: true}, ""
		}
		if len(embedded) > 0 || file == "" {
			parsed, _ := parsePKI(embedded)
			return parsed, ""
		}
		if !path.IsAbs(file) {
			file = path.Join(path.Dir(kubeconfig), file)
		}
		return r.readPKI(file, file), file
	}
	k := node.Kubeconfig{
		Server: text.WithoutKey(cluster.Server), ServerName: text.WithoutKey(cluster.TLSServerName),
		VerifiesServer: !cluster.InsecureSkipTLSVerify && (len(cluster.CertificateAuthorityData) > 0 || cluster.CertificateAuthority != ""),
		Modified:       r.root.Modified(kubeconfig),
		HasCertificate: len(user.ClientCertificateData) > 0 || user.ClientCertificate != "",
	}
	k.CA, _ = load(cluster.CertificateAuthorityData, cluster.CertificateAuthority)
	k.Cert, k.CertFile = load(user.ClientCertificateData, user.ClientCertificate)
	k.Key, k.KeyFile = load(user.ClientKeyData, user.ClientKey)
	return k
}

// LoadOwnKubeconfig is LoadKubeconfig for a file that the user did not name, and that therefore must not be a pipe or huge.
func (r Root) LoadOwnKubeconfig(file, contextName string) (*rest.Config, error) {
	rooted, found := r.Find(file)
	if _, err := r.locate(file); found && err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig %s: %w", file, err)
	}
	return r.LoadKubeconfig(rooted, contextName)
}

// LoadKubeconfig reads one of the node's kubeconfigs. Absolute paths in it are taken under the root where they exist there.
func (r Root) LoadKubeconfig(kubeconfig, contextName string) (*rest.Config, error) {
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig (pass --kubeconfig or --config): %w", text.WithoutKubeconfigEntries(err))
	}
	for _, reference := range clientcmd.GetConfigFileReferences(loaded) {
		if rooted, found := r.Find(*reference); found {
			*reference = rooted
		} else if *reference != "" && !filepath.IsAbs(*reference) {
			*reference = filepath.Join(filepath.Dir(kubeconfig), *reference)
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig %s: %w", kubeconfig, text.WithoutKubeconfigEntries(err))
	}
	return config, nil
}
