package lab

import (
	"io"
	"net"
	"sync"
)

// Fault is how a Balancer treats connections.
type Fault int

// A balancer with no backend accepts and closes. One that has lost its route swallows everything.
const (
	Healthy Fault = iota
	AcceptsAndCloses
	BlackHole
)

// Balancer is a TCP proxy in front of one address.
type Balancer struct {
	Address string

	mu    sync.Mutex
	fault Fault
	conns []net.Conn
}

// StartBalancer listens on the target's host, so that the target's certificate still fits.
func StartBalancer(t T, target string) *Balancer {
	t.Helper()
	host, _ := Split(target)
	listener, err := net.Listen("tcp", host+":0")
	Check(t, err)
	b := &Balancer{Address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		b.Set(AcceptsAndCloses)
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.handle(conn, target)
		}
	}()
	return b
}

// Set resets all connections, and treats new ones in this way.
func (b *Balancer) Set(fault Fault) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range b.conns {
		conn.Close()
	}
	b.fault, b.conns = fault, nil
}

func (b *Balancer) handle(conn net.Conn, target string) {
	b.mu.Lock()
	fault := b.fault
	b.conns = append(b.conns, conn)
	b.mu.Unlock()

	defer conn.Close()
	switch fault {
	case Healthy:
		join(conn, target)
	case BlackHole:
		_, _ = io.Copy(io.Discard, conn)
	}
}
