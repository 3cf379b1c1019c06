package lab

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
)

// NewHost returns a loopback address of its own, so that parallel runs do not compete for ports.
func NewHost() string {
	return fmt.Sprintf("127.%d.%d.%d", 64+rand.N(128), rand.N(256), 1+rand.N(254))
}

// NewServiceRange keeps the ClusterIPs of parallel clusters apart from each other, and from NewHost's addresses.
func NewServiceRange() string {
	return fmt.Sprintf("127.%d.0.0/16", 192+rand.N(63))
}

// NewAddress returns a free host:port on a new host.
func NewAddress(t T) string {
	t.Helper()
	return NewAddressOn(t, NewHost())
}

// handedOut has each address that was returned. The kernel offers one again until its program listens on it.
var handedOut sync.Map

// NewAddressOn returns a free host:port that nothing else in this run was given.
func NewAddressOn(t T, host string) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", host+":0")
		Check(t, err)
		address := listener.Addr().String()
		Check(t, listener.Close())
		if _, taken := handedOut.LoadOrStore(address, true); !taken {
			return address
		}
	}
}

// Split returns the halves of an address from NewAddress.
func Split(address string) (host, port string) {
	host, port, _ = strings.Cut(address, ":")
	return host, port
}
