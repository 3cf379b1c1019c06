package host

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

// artifact is a pair or a kubeconfig that one of kubeadm's phases makes.
type artifact struct {
	phase string
	// stem and ca are below certificatesDir, without .crt and .key.
	stem, ca string
	// kubeconfig is its path, if it is one.
	kubeconfig string
}

var (
	apiServerPair     = artifact{phase: "apiserver", stem: "apiserver", ca: "ca"}
	kubeletClientPair = artifact{phase: "apiserver-kubelet-client", stem: "apiserver-kubelet-client", ca: "ca"}
	frontProxyPair    = artifact{phase: "front-proxy-client", stem: "front-proxy-client", ca: "front-proxy-ca"}
	etcdServerPair    = artifact{phase: "etcd-server", stem: "etcd/server", ca: "etcd/ca"}
	etcdPeerPair      = artifact{phase: "etcd-peer", stem: "etcd/peer", ca: "etcd/ca"}
	etcdClientPair    = artifact{phase: "apiserver-etcd-client", stem: "apiserver-etcd-client", ca: "etcd/ca"}
	etcdHealthPair    = artifact{phase: "etcd-healthcheck-client", stem: "etcd/healthcheck-client", ca: "etcd/ca"}

	// runningEtcdPair is one that kubeadm did not make.
	runningEtcdPair = artifact{ca: "etcd/ca"}

	kubeadmsPairs = []artifact{apiServerPair, kubeletClientPair, frontProxyPair, etcdServerPair, etcdPeerPair, etcdClientPair, etcdHealthPair}
)

// kubeadmsPair returns the pair that kubeadm makes at the path of a certificate or a key.
func (s *Node) kubeadmsPair(file string) (artifact, bool) {
	for _, made := range kubeadmsPairs {
		if file == s.InPKI(made.stem+".crt") || file == s.InPKI(made.stem+".key") {
			return made, true
		}
	}
	return artifact{}, false
}

// Sentences that the advice of several rules shares.
const (
	checkTheClock  = "Check this node's clock."
	restartEtcd    = "Then restart etcd on this node, while the other members are healthy."
	restartKubelet = "Then move /var/lib/kubelet/pki/kubelet-client-current.pem away, and restart the kubelet. Once that file is back, run kubeadm init phase kubelet-finalize all."
)

// The new files are made here, so that the old ones stay in use until all has gone well.
const workDir = "/etc/kubernetes/new-pki"

// remake returns the commands that have kubeadm make a pair or a kubeconfig again, and keep the old one as a backup.
// A certificate gets these names, besides kubeadm's own. It returns "" where kubeadm cannot do that here.
func (s *Node) remake(made artifact, certFile, keyFile string, names []string) string {
	name := s.Name()
	isKubeadms := made.kubeconfig != "" || certFile == s.InPKI(made.stem+".crt") && keyFile == s.InPKI(made.stem+".key") ||
		path.Dir(certFile) == "/etc/kubernetes/pki" && path.Base(certFile) == made.stem+".crt"
	if !s.Has(s.InPKI(made.ca+".key")) || !isKubeadms || name == "" || s.Address() == "" {
		return ""
	}

	words := func(words ...string) string {
		for i, word := range words {
			words[i] = text.ShellWord(word)
		}
		return strings.Join(words, " ")
	}
	caDir, config := path.Join(workDir, path.Dir(made.ca)), path.Join(workDir, "kubeadm.yaml")
	commands := []string{
		words("mkdir", "-m", "700", workDir, workDir+"/etcd"),
		words("ln", "-s", s.InPKI(made.ca+".crt"), s.InPKI(made.ca+".key"), caDir),
		`printf '%s\n' ` + words(s.signingConfig(made, name, names)...) + " > " + config,
	}
	install := func(file, target string) string {
		return words("cp", "--backup=numbered", path.Join(workDir, file), target)
	}
	if made.kubeconfig != "" {
		commands = append(commands,
			words("kubeadm", "init", "phase", "kubeconfig", made.phase, "--config", config, "--kubeconfig-dir", workDir),
			install(made.phase+".conf", made.kubeconfig))
	} else {
		commands = append(commands,
			words("kubeadm", "init", "phase", "certs", made.phase, "--config", config),
			install(made.stem+".key", keyFile)+" && "+install(made.stem+".crt", certFile))
	}
	return strings.Join(append(commands, words("rm", "-r", workDir)), "\n")
}

// signingConfig returns the lines of a kubeadm configuration that has only what the phase reads. It needs no API server.
func (s *Node) signingConfig(made artifact, nodeName string, names []string) []string {
	quoted := func(value any) string {
		data, _ := json.Marshal(value) // strings cannot fail
		return string(data)
	}
	apiVersion := "apiVersion: " + kubeadmconfig.Group + "/v1beta3"
	if s.takesRepeatedArguments() {
		apiVersion = "apiVersion: " + kubeadmconfig.Group + "/v1beta4"
	}
	lines := []string{
		apiVersion, "kind: InitConfiguration",
		"nodeRegistration: {name: " + quoted(nodeName) + "}",
		"localAPIEndpoint: {advertiseAddress: " + quoted(s.Address()) + ", bindPort: " + s.securePort() + "}",
		"---", apiVersion, "kind: ClusterConfiguration",
		"kubernetesVersion: " + quoted(s.Config.KubernetesVersion), "certificatesDir: " + workDir,
	}
	if algorithm := s.Config.EncryptionAlgorithm; algorithm != "" && s.takesRepeatedArguments() {
		lines = append(lines, "encryptionAlgorithm: "+quoted(algorithm))
	}

	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case made.kubeconfig != "":
		// The address that the file has now is one that the certificates already hold.
		endpoint := s.Config.ControlPlaneEndpoint
		if server, err := url.Parse(s.Kubeconfigs[made.kubeconfig].Server); err == nil && server.Port() != "" {
			endpoint = server.Host
		}
		lines = append(lines, "clusterName: "+quoted(s.Config.ClusterName), "controlPlaneEndpoint: "+quoted(endpoint))
	case made == apiServerPair:
		lines = append(lines, "networking: {serviceSubnet: "+quoted(s.Config.ServiceSubnet)+", dnsDomain: "+quoted(s.Config.DNSDomain)+"}",
			"apiServer: {certSANs: "+quoted(names)+"}")
	case made == etcdServerPair:
		lines = append(lines, "etcd: {local: {serverCertSANs: "+quoted(names)+"}}")
	case made == etcdPeerPair:
		lines = append(lines, "etcd: {local: {peerCertSANs: "+quoted(names)+"}}")
	}
	return lines
}

func (s *Node) securePort() string {
	if _, err := netip.ParseAddrPort("0.0.0.0:" + s.APIServer().Last("secure-port")); err != nil {
		return "6443"
	}
	return cmp.Or(s.APIServer().Last("secure-port"), "6443")
}

// takesRepeatedArguments is true where kubeadm stores v1beta4, in which arguments are a list.
func (s *Node) takesRepeatedArguments() bool {
	minor, known := kubeadmconfig.Minor(s.Config.KubernetesVersion)
	return !known || releases.StoredAPIVersion(minor) == "v1beta4"
}
