package remedy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/shell"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

const year = 365 * 24 * time.Hour

// Each run has directories of its own, beside the keys and open to root alone.
const (
	makeWork  shell.Syntax = `work=$(mktemp -d /etc/kubernetes/certlatch-XXXXXX)`
	newBackup shell.Syntax = `"$(mktemp -d /etc/kubernetes/old-pki-XXXXXX)"`
	work      shell.Syntax = `"$work"`
	workFile               = work + "/kubeadm.yaml"
)

func (all renewals) script(s *Setting) shell.Script {
	var names, backedUp []string
	var credentials []node.Credential
	for _, r := range all {
		names, credentials = append(names, r.Made.RenewalName()), append(credentials, r.Credential)
		if r.KeepsBackup {
			backedUp = append(backedUp, r.CertFile, r.KeyFile)
		}
	}
	if names = sets.List(sets.New(names...)); len(names) > 3 && mayRenewAll(s) {
		names, credentials = []string{"all"}, s.Node.AllCredentials()
	}
	// Without a file, kubeadm falls back on its defaults while the API is down.
	script := shell.Script{{makeWork}, writeConfig(s.Node, credentials, "certificatesDir: "+quoted(s.Node.Config.CertificatesDir))}
	script = append(script, backUp(s.Node, backedUp...)...)
	for _, name := range names {
		script = append(script, shell.Command{"kubeadm", "certs", "renew", name, "--config", workFile})
	}
	return append(script, shell.Command{"rm", "-r", work})
}

// mayRenewAll is true if each file that kubeadm certs renew all would touch is sound, or is to be renewed anyway.
func mayRenewAll(s *Setting) bool {
	renewable := sets.New(node.KubeletConf)
	for _, c := range s.Node.AllCredentials() {
		isFaulted := func(other *Fault) bool { return facts.Overlap(other.Files, []string{c.CertFile, c.KeyFile}) }
		if (Renew{Credential: c}).refusal(s) == "" && s.first(isFaulted) == "" {
			renewable.Insert(c.Made)
		}
	}
	return !slices.ContainsFunc(node.Artifacts, func(made node.Artifact) bool {
		isAbsent := s.Node.Kubeconfigs[made.Kubeconfig].Absence != "" || s.Node.Config.External != nil && made.CA == node.EtcdPeerPair.CA
		return !isAbsent && !renewable.Has(made)
	})
}

func (g Sign) script(s *Setting) shell.Script {
	ca, caDir := s.Node.InPKI(g.Made.CA), work+shell.Syntax(strings.TrimSuffix("/"+path.Dir(g.Made.CA), "/."))
	phase := shell.Command{"kubeadm", "init", "phase", "certs", g.Made.Phase, "--config", workFile}
	// One command installs both halves. It writes into the old files, so their owner stays.
	stem := work + "/" + shell.Syntax(g.Made.Stem)
	install, old := shell.Command{"cp", stem + ".crt", stem + ".key", path.Dir(g.CertFile)}, []string{g.CertFile, g.KeyFile}
	if g.Made.Kubeconfig != "" {
		phase = shell.Command{"kubeadm", "init", "phase", "kubeconfig", g.Made.Phase, "--config", workFile, "--kubeconfig-dir", work}
		install, old = shell.Command{"cp", work + "/" + shell.Syntax(g.Made.RenewalName()), g.Made.Kubeconfig}, []string{g.Made.Kubeconfig}
	}
	return slices.Concat(shell.Script{
		{makeWork},
		{"mkdir", work + "/etcd"},
		{"ln", "-s", ca + ".crt", ca + ".key", caDir},
		writeConfig(s.Node, []node.Credential{g.Credential}, append(g.settings(s.Node), shell.Syntax(`"certificatesDir: $work"`))...),
		phase,
	}, backUp(s.Node, old...), shell.Script{install, {"rm", "-r", work}})
}

// settings are the lines of the configuration that only this phase reads.
func (g Sign) settings(n *node.Snapshot) []any {
	names := quoted(sets.List(sets.New(g.Names...)))
	switch {
	case g.Made.Kubeconfig != "":
		// The address that the file has now is one that the certificates already hold.
		endpoint := n.Config.ControlPlaneEndpoint
		if server, err := url.Parse(n.Kubeconfigs[g.Made.Kubeconfig].Server); err == nil && server.Port() != "" {
			endpoint = server.Host
		}
		return []any{"clusterName: " + quoted(n.Config.ClusterName), "controlPlaneEndpoint: " + quoted(endpoint)}
	case g.Made == node.APIServerPair:
		networking := "networking: {serviceSubnet: " + quoted(n.Config.ServiceSubnet) + ", dnsDomain: " + quoted(n.Config.DNSDomain) + "}"
		return []any{networking, "apiServer: {certSANs: " + names + "}"}
	case g.Made == node.EtcdServerPair:
		return []any{"etcd: {local: {serverCertSANs: " + names + "}}"}
	case g.Made == node.EtcdPeerPair:
		return []any{"etcd: {local: {peerCertSANs: " + names + "}}"}
	}
	return nil
}

// backUp copies those of the files that are there.
func backUp(n *node.Snapshot, files ...string) shell.Script {
	command := shell.Command{"cp", "-p"}
	for _, file := range sets.List(sets.New(files...)) {
		if k, isKubeconfig := n.Kubeconfigs[file]; n.Has(file) || isKubeconfig && k.Absence == "" {
			command = append(command, file)
		}
	}
	if len(command) == 2 {
		return nil
	}
	return shell.Script{append(command, newBackup)}
}

// writeConfig writes a kubeadm configuration that needs no API server, and shortens the life of none of the credentials.
func writeConfig(n *node.Snapshot, credentials []node.Credential, more ...any) shell.Command {
	apiVersion := "apiVersion: " + kubeadmconfig.Group + "/v1beta3"
	if n.Config.IsStoredAsV1beta4() {
		lifetime := cmp.Or(n.Config.CertificateValidity, year)
		for _, c := range credentials {
			if len(c.Cert.Certificates) > 0 {
				lifetime = max(lifetime, c.Cert.Certificates[0].NotAfter.Sub(c.Cert.Certificates[0].NotBefore).Truncate(year))
			}
		}
		apiVersion, more = "apiVersion: "+kubeadmconfig.Group+"/v1beta4", append(more, fmt.Sprintf("certificateValidityPeriod: %.0fh", lifetime.Hours()))
		if algorithm := n.Config.EncryptionAlgorithm; algorithm != "" {
			more = append(more, "encryptionAlgorithm: "+quoted(algorithm))
		}
	}
	// This keeps kubeadm away from etcd's pairs. It connects to nothing.
	if n.Config.External != nil {
		more = append(more, "etcd: {external: {endpoints: [http://unused]}}")
	}
	port, err := strconv.ParseUint(n.APIServer().Last("secure-port"), 10, 16)
	if err != nil {
		port = 6443
	}
	return slices.Concat(shell.Command{
		"printf", `%s\n`, apiVersion, "kind: InitConfiguration", "nodeRegistration: {name: " + quoted(cmp.Or(n.Name(), "node")) + "}",
		fmt.Sprintf("localAPIEndpoint: {advertiseAddress: %s, bindPort: %d}", quoted(n.Address()), port),
		"---", apiVersion, "kind: ClusterConfiguration", "kubernetesVersion: " + quoted(n.Config.KubernetesVersion),
	}, more, shell.Command{shell.Syntax(">"), workFile})
}

func quoted(value any) string {
	data, _ := json.Marshal(value) // strings cannot fail
	return string(data)
}
