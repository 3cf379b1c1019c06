package host

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/remedy"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var nodeCertLacksName = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "node-cert-lacks-name",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "The API server's or local etcd's certificate lacks a SAN that is in use (deny), or that is only stored so far (warn).",
		Doc: `Clients that use such a name or address cannot verify the server. In use are the node's advertised address, the address of the
kubernetes Service, and the addresses in its kubeconfigs. Stored are controlPlaneEndpoint and the lists of SANs. If the
stored name is a mistake, take it out of kubeadm-config. To see what a certificate has:

    openssl x509 -noout -ext subjectAltName -in /etc/kubernetes/pki/apiserver.crt

Neither an upgrade nor a renewal adds a SAN. With kubespray, add it to supplementary_addresses_in_ssl_keys. With kubeadm,
first add it to apiServer.certSANs in kubeadm-config, with every SAN that was added by hand, because no others are kept.
Then, as root on one control-plane node at a time, and only if that has ca.key:

    cp -a /etc/kubernetes /root/kubernetes-before-san
    kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}' >/root/san.yaml

Add this to /root/san.yaml, with that file's apiVersion, and this node's name and advertised address:

    ---
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: InitConfiguration
    nodeRegistration: {name: NODE}
    localAPIEndpoint: {advertiseAddress: ADDRESS}

Then sign a new key pair, which the API server loads by itself. If kubeadm fails, move the old pair back.

    mv /etc/kubernetes/pki/apiserver.crt /etc/kubernetes/pki/apiserver.key /root/kubernetes-before-san/
    kubeadm init phase certs apiserver --config /root/san.yaml
    certlatch preflight`,
		Needs: []facts.Evidence{facts.ServerAnswers, facts.Service}, Alert: rule.OnNode, RestsOn: storedNames,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		findings := s.lackingNames(kubeadmconfig.APIServer, "tls-cert-file", s.apiServerNames())
		if s.Config.External != nil {
			return findings
		}
		return slices.Concat(findings,
			s.lackingNames(kubeadmconfig.Etcd, "cert-file", s.etcdServerNames()),
			s.lackingNames(kubeadmconfig.Etcd, "peer-cert-file", s.etcdPeerNames()))
	},
}

// wantedName is a name that a certificate should have.
type wantedName struct {
	name, why string
	// storedIn is the field or file that calls for a name which nothing is known to use yet.
	storedIn string
}

func (s *Node) lackingNames(pod, certFlag string, wanted []wantedName) []rule.Finding {
	certFile := s.FileOf(pod, certFlag)
	if len(s.Files[certFile].Certificates) == 0 {
		return nil
	}
	has := hostname.In(s.Files[certFile].Certificates[0])
	var lacking []wantedName
	var reasons, names []string
	for _, w := range wanted {
		if name := hostname.Canonical(w.name); !hostname.Covers(has, name) && !slices.Contains(names, name) && isSignable(name) {
			lacking, names, reasons = append(lacking, w), append(names, name), append(reasons, text.Show(w.name)+" ("+w.why+")")
		}
	}
	if len(lacking) == 0 {
		return nil
	}

	const mostShown = 5
	if len(reasons) > mostShown {
		reasons = append(reasons[:mostShown], "more")
	}
	problem := text.Show(certFile) + " lacks the SAN " + strings.Join(reasons, " and ")
	// The names in use come first.
	finding := rule.Finding{Level: rule.Deny, Field: fieldOf(pod, certFlag), Value: strings.Join(names, ","), Problem: problem + ", so clients that use it fail to verify the server."}
	if field := lacking[0].storedIn; field != "" {
		finding.Level, finding.Field, finding.Problem = rule.Warn, field, problem+", so a client that starts to use it will fail to verify the server."
	}
	if slices.Contains(names, hostname.Canonical(hostname.Of(s.Config.ControlPlaneEndpoint))) && pod == apiServer {
		finding.Consequence = rule.StopsJoin
		finding.Problem += " A node that joins connects to that endpoint, so a join would fail."
	}
	finding.Plans = remedy.FirstOf(remedy.NoRenewalForSANs)
	return []rule.Finding{finding}
}

func (s *Node) apiServerNames() []wantedName {
	var wanted []wantedName
	// kubeadm signs for the node's own address, and not for one that a stored argument makes it advertise.
	if _, isStored := s.Config.APIServer.Last("advertise-address"); !isStored {
		wanted = append(wanted, wantedName{name: s.Address(), why: "this node's advertised address"})
	}
	if address := s.serviceAddress(); address != "" {
		wanted = append(wanted, wantedName{name: address, why: "the address of the kubernetes Service"})
	}
	for _, file := range s.KubeconfigFiles() {
		if k := s.Kubeconfigs[file]; s.reachesThisServer(k) && !s.isStray(k) && file != node.SuperAdminKubeconfig {
			wanted = append(wanted, wantedName{name: serverName(k), why: "the address in " + text.Show(path.Base(file))})
		}
	}

	if endpoint := hostname.Of(s.Config.ControlPlaneEndpoint); !s.mayUseSNI(endpoint) {
		wanted = append(wanted, wantedName{endpoint, "the stored controlPlaneEndpoint", "controlPlaneEndpoint"})
	}
	for _, name := range s.Config.CertSANs {
		wanted = append(wanted, wantedName{name, "stored in apiServer.certSANs", "apiServer.certSANs"})
	}
	// That file is kept for emergencies, and is often forgotten when the endpoint changes.
	if k := s.Kubeconfigs[node.SuperAdminKubeconfig]; s.reachesThisServer(k) {
		wanted = append(wanted, wantedName{serverName(k), "the address in super-admin.conf, which may be an old one", "super-admin.conf"})
	}
	return wanted
}

func serverName(k node.Kubeconfig) string { return cmp.Or(k.ServerName, hostname.Of(k.Server)) }

// reachesThisServer is false for a kubeconfig that checks no certificate, or that may be shown another one.
func (s *Node) reachesThisServer(k node.Kubeconfig) bool {
	host := hostname.Of(k.Server)
	server := s.Facts.NodeAt(host)
	isAnotherServer := server != "" && !s.isSelf(server) && !s.isSelf(host) && server != s.Name()
	return k.VerifiesServer && !isAnotherServer && !s.mayUseSNI(serverName(k))
}

// mayUseSNI is true for a host name, if the API server has further certificates to choose from by name.
func (s *Node) mayUseSNI(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && s.APIServer().Last("tls-sni-cert-key") != ""
}

func (s *Node) etcdServerNames() []wantedName {
	wanted := hostsIn(s.Etcd().Last("advertise-client-urls"), "in etcd's advertise-client-urls")
	for _, w := range hostsIn(s.APIServer().Last("etcd-servers"), "in the API server's etcd-servers") {
		if hostname.IsLocal(w.name) || s.isSelf(w.name) {
			wanted = append(wanted, w)
		}
	}
	return append(wanted, s.storedEtcdNames("etcd.local.serverCertSANs")...)
}

func (s *Node) etcdPeerNames() []wantedName {
	return append(hostsIn(s.Etcd().Last("initial-advertise-peer-urls"), "in etcd's initial-advertise-peer-urls"), s.storedEtcdNames("etcd.local.peerCertSANs")...)
}

func (s *Node) storedEtcdNames(field string) []wantedName {
	var wanted []wantedName
	for _, name := range s.Config.LocalEtcdSANs {
		if name.Field == field {
			wanted = append(wanted, wantedName{name.Value, "stored in " + field, field})
		}
	}
	return wanted
}

func hostsIn(urls, why string) []wantedName {
	var wanted []wantedName
	for url := range strings.SplitSeq(urls, ",") {
		if strings.HasPrefix(url, "https://") {
			wanted = append(wanted, wantedName{name: hostname.Of(url), why: why})
		}
	}
	return wanted
}

// isSignable is false for what kubeadm leaves out of a certificate, such as a placeholder.
func isSignable(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) == 0
}

// storedNames is empty for a finding on a name that is in use, which no edit ends.
func storedNames(field string, config *kubeadmconfig.Config) []kubeadmconfig.Setting {
	switch field {
	case "controlPlaneEndpoint", "apiServer.certSANs":
		return values(append([]string{field, config.ControlPlaneEndpoint}, config.CertSANs...)...)
	case "etcd.local.serverCertSANs", "etcd.local.peerCertSANs":
		return append(values(field), atField(config.LocalEtcdSANs, field)...)
	}
	return nil
}
