package facts

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/certlatch/certlatch/internal/text"
)

const k3s, rke2 = "k3s", "rke2"

// sharedSettings returns the settings that all servers of a cluster must agree on. Two ways to say the same give the same result.
func sharedSettings(program string, args []string, environment string) map[string]string {
	args = withTwoDashes(args)
	if program == rke2 {
		args = slices.Concat(argsInEnvironment(environment, args), args)
	}
	list := func(flag, standard string) string {
		return cmp.Or(strings.Join(normalAddresses(flagValues(args, "--"+flag)), ","), standard)
	}
	last := func(flag, standard string) string {
		values := append([]string{standard}, flagValues(args, "--"+flag)...)
		return values[len(values)-1]
	}

	settings := map[string]string{
		"cluster-cidr":                list("cluster-cidr", "10.42.0.0/16"),
		"service-cidr":                list("service-cidr", "10.43.0.0/16"),
		"cluster-domain":              last("cluster-domain", "cluster.local"),
		"egress-selector-mode":        last("egress-selector-mode", "agent"),
		"secrets-encryption-provider": last("secrets-encryption-provider", "aescbc"),
		"service-node-port-range":     last("service-node-port-range", "30000-32767"),
		"disable":                     disabledComponents(args),
	}
	for _, arg := range flagValues(args, "--kube-apiserver-arg") {
		if ports, isRange := strings.CutPrefix(strings.TrimLeft(arg, "-"), "service-node-port-range="); isRange {
			settings["service-node-port-range"] = ports
		}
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
		settings[flag] = strconv.FormatBool(isOn(args, "--"+flag))
	}
	for flag, value := range settings {
		settings[flag] = text.WithoutKey(value)
	}
	return settings
}

// withTwoDashes spells -flag as --flag, which Go's flag parser takes for the same.
func withTwoDashes(args []string) []string {
	spelt := slices.Clone(args)
	for i, arg := range spelt {
		if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") {
			spelt[i] = "-" + arg
		}
	}
	return spelt
}

// argsInEnvironment returns the flags that RKE2 takes from a variable where they are not given.
func argsInEnvironment(environment string, given []string) []string {
	var variables map[string]string
	_ = json.Unmarshal([]byte(environment), &variables) // an absent annotation has none
	var args []string
	for flag, variable := range map[string]string{"--cni": "RKE2_CNI", "--enable-servicelb": "RKE2_ENABLE_SERVICELB"} {
		if value := variables[variable]; value != "" && len(flagValues(given, flag)) == 0 {
			args = append(args, flag+"="+value)
		}
	}
	return args
}

// isOn reads a switch. From a file it has a value in the next argument, and on the command line it need not have one.
func isOn(args []string, flag string) bool {
	on := false
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if name != flag {
			continue
		}
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		parsed, err := strconv.ParseBool(value)
		on = parsed || err != nil
	}
	return on
}

func disabledComponents(args []string) string {
	// --no-deploy is the flag's earlier name.
	names := slices.Concat(flagValues(args, "--disable"), flagValues(args, "--no-deploy"))
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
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
