package kubeadmconfig

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	netutils "k8s.io/utils/net"

	"github.com/certlatch/certlatch/internal/model/releases"
)

// kubeadm's bounds, in bits. The smallest subnet has room for the DNS Service at its tenth address.
const (
	fewestHostBits      = 4
	mostServiceHostBits = 20
	mostNodeBits        = 16
)

func (c *Config) checkSubnets(list *invalid) {
	const serviceField, podField = "networking.serviceSubnet", "networking.podSubnet"
	minor := c.Minor()
	for _, subnet := range parseSubnets(list, serviceField, c.ServiceSubnet) {
		prefix, bits := subnet.Mask.Size()
		list.unless(bits-prefix <= mostServiceHostBits || !releases.ServiceRangeLimit.Has(minor), serviceField, c.ServiceSubnet,
			"is too large.", fmt.Sprintf("Use /%d or a longer prefix.", bits-mostServiceHostBits))
	}

	if c.PodSubnet == "" {
		return
	}
	subnets := parseSubnets(list, podField, c.PodSubnet)
	if allocate, given := c.ControllerManager.Last("allocate-node-cidrs"); given && allocate.Value != "true" {
		return
	}
	for _, subnet := range subnets {
		prefix, _ := subnet.Mask.Size()
		if node, known := c.nodePrefix(subnet, len(subnets) == 1); known {
			shortest := max(node-mostNodeBits, 0)
			list.unless(prefix <= node && node-prefix <= mostNodeBits, podField, c.PodSubnet,
				fmt.Sprintf("cannot be split into ranges of /%d for the nodes.", node),
				fmt.Sprintf("Use a prefix from /%d to /%d, or set node-cidr-mask-size-ipv4 or -ipv6.", shortest, node))
		}
	}
}

// parseSubnets returns none after a fault.
func parseSubnets(list *invalid, field, value string) []*net.IPNet {
	subnets, err := netutils.ParseCIDRs(strings.Split(value, ","))
	if err != nil {
		list.unless(false, field, value, "is not a subnet.",
			"Write it like 10.244.0.0/16. For dual stack, put only a comma between the two.")
		return nil
	}
	dualStack, _ := netutils.IsDualStackCIDRs(subnets)
	if len(subnets) > 2 || len(subnets) == 2 && !dualStack {
		list.unless(false, field, value, "has more than one subnet of an address family.", "Keep one of each.")
		return nil
	}
	for _, subnet := range subnets {
		if prefix, bits := subnet.Mask.Size(); bits-prefix < fewestHostBits {
			list.unless(false, field, value, "is too small.", fmt.Sprintf("Use /%d or a shorter prefix.", bits-fewestHostBits))
			return nil
		}
	}
	return subnets
}

// nodePrefix returns the length of each node's share of a pod subnet.
func (c *Config) nodePrefix(subnet *net.IPNet, singleStack bool) (int, bool) {
	flag, standard := "node-cidr-mask-size-ipv4", 24
	if netutils.IsIPv6CIDR(subnet) {
		flag, standard = "node-cidr-mask-size-ipv6", 64
	}
	arg, given := c.ControllerManager.Last(flag)
	// kubeadm init overlooks this flag, but the controller manager obeys it, and such a cluster is healthy.
	if !given && singleStack {
		arg, given = c.ControllerManager.Last("node-cidr-mask-size")
	}
	if !given {
		return standard, true
	}
	prefix, err := strconv.Atoi(arg.Value)
	return prefix, err == nil
}
