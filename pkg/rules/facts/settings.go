package facts

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

const k3s, rke2 = "k3s", "rke2"

// sharedSettings returns the settings that all servers of a cluster must agree on. Two ways to say the same give the same result.
func sharedSettings(program string, server Server, environment string) map[string]string {
	args := maps.Clone(server.Args)
	minor, _ := kubeadmconfig.Minor(server.Version)
	var variables map[string]string
	_ = json.Unmarshal([]byte(environment), &variables) // an absent annotation has none
	for flag, variable := range map[string]string{"cni": "RKE2_CNI", "enable-servicelb": "RKE2_ENABLE_SERVICELB"} {
		if args[flag] == nil && variables[variable] != "" {
			args[flag] = []string{variables[variable]}
		}
	}
	list := func(flag, standard string) string {
		return cmp.Or(strings.Join(normalAddresses(args.List(flag)), ","), standard)
	}
	last := func(flag, standard string) string { return cmp.Or(args.Last(flag), standard) }
	// A server shows even the keys that it skips as unknown, such as this earlier name of --disable.
	disabled := sets.New(args.List("disable")...)
	if minor < 25 {
		disabled.Insert(args.List("no-deploy")...)
	}
	pods, services := server.DefaultRanges()
	const ports = "service-node-port-range"
	settings := map[string]string{
		"cluster-cidr":                list("cluster-cidr", pods),
		"service-cidr":                list("service-cidr", services),
		"cluster-domain":              last("cluster-domain", "cluster.local"),
		"egress-selector-mode":        last("egress-selector-mode", "agent"),
		"secrets-encryption-provider": last("secrets-encryption-provider", "aescbc"),
		ports:                         cmp.Or(args.Passed("kube-apiserver-arg").Last(ports), last(ports, "30000-32767")),
		"disable":                     strings.Join(sets.List(disabled), ","),
	}
	settings["cluster-dns"] = list("cluster-dns", tenthAddresses(settings["service-cidr"]))

	switches := []string{"embedded-registry", "supervisor-metrics"}
	if program == rke2 {
		// RKE2 forces encryption on and flannel off. A cloud provider that it bundles turns its own controller off.
		isBundled := slices.Contains([]string{"rancher-vsphere", "harvester"}, args.Last("cloud-provider-name"))
		settings["disable-cloud-controller"] = strconv.FormatBool(isBundled || args.IsOn("disable-cloud-controller"))
		settings["cni"] = list("cni", "canal")
		if controllers := list("ingress-controller", ""); controllers != "" {
			settings["ingress-controller"] = controllers
		}
		switches = append(switches, "enable-servicelb")
	} else {
		settings["flannel-backend"] = last("flannel-backend", "vxlan")
		switches = append(switches, "disable-helm-controller", "disable-cloud-controller", "disable-network-policy", "secrets-encryption", "flannel-ipv6-masq", "flannel-external-ip")
	}
	for _, flag := range switches {
		settings[flag] = strconv.FormatBool(args.IsOn(flag))
	}
	for flag, since := range map[string]uint{"embedded-registry": 29, "supervisor-metrics": 30, "secrets-encryption-provider": 32} {
		if minor < since {
			delete(settings, flag)
		}
	}
	return settings
}

func normalAddresses(values []string) []string {
	for i, value := range values {
		if prefix, err := netip.ParsePrefix(value); err == nil {
			values[i] = prefix.Masked().String()
		} else if address, err := netip.ParseAddr(value); err == nil {
			values[i] = address.String()
		}
	}
	return values
}

// tenthAddresses returns where the DNS Service is by default, in each of the Service ranges.
func tenthAddresses(ranges string) string {
	var addresses []string
	for cidr := range strings.SplitSeq(ranges, ",") {
		prefix, _ := netip.ParsePrefix(cidr)
		address := prefix.Addr()
		for range 10 {
			address = address.Next()
		}
		addresses = append(addresses, address.String())
	}
	return strings.Join(addresses, ",")
}

// DefaultRanges are those of a k3s or RKE2 server's pods and Services, which follow the family of its first address.
func (s Server) DefaultRanges() (pods, services string) {
	for _, host := range s.Addresses {
		if address, err := netip.ParseAddr(host); err == nil && address.Is6() {
			return "fd00:42::/56", "fd00:43::/112"
		} else if err == nil {
			break
		}
	}
	return "10.42.0.0/16", "10.43.0.0/16"
}
