package facts

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/flags"
)

const k3s, rke2 = "k3s", "rke2"

// sharedSettings returns the settings that all servers of a cluster must agree on. Two ways to say the same give the same result.
func sharedSettings(program string, args flags.Flags, environment string) map[string]string {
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
	// --no-deploy is the flag's earlier name.
	disabled := sets.New(args.List("disable")...).Insert(args.List("no-deploy")...)
	const ports = "service-node-port-range"
	settings := map[string]string{
		"cluster-cidr":                list("cluster-cidr", "10.42.0.0/16"),
		"service-cidr":                list("service-cidr", "10.43.0.0/16"),
		"cluster-domain":              last("cluster-domain", "cluster.local"),
		"egress-selector-mode":        last("egress-selector-mode", "agent"),
		"secrets-encryption-provider": last("secrets-encryption-provider", "aescbc"),
		ports:                         cmp.Or(args.Passed("kube-apiserver-arg").Last(ports), last(ports, "30000-32767")),
		"disable":                     strings.Join(sets.List(disabled), ","),
	}
	settings["cluster-dns"] = list("cluster-dns", tenthAddresses(settings["service-cidr"]))

	switches := []string{"disable-helm-controller", "embedded-registry", "supervisor-metrics"}
	if program == rke2 {
		// RKE2 forces encryption on and flannel off, and derives disable-cloud-controller.
		settings["cni"] = list("cni", "canal")
		switches = append(switches, "enable-servicelb")
	} else {
		settings["flannel-backend"] = last("flannel-backend", "vxlan")
		switches = append(switches, "disable-cloud-controller", "disable-network-policy", "secrets-encryption", "flannel-ipv6-masq", "flannel-external-ip")
	}
	for _, flag := range switches {
		settings[flag] = strconv.FormatBool(args.IsOn(flag))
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
