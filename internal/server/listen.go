package server

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"k8s.io/utils/lru"
)

const (
	// The API server's headers have a few hundred bytes, and perhaps a token.
	maxHeaderBytes = 16 << 10
	// This also bounds the TLS handshake.
	headerTimeout = 3 * time.Second
	// Longer than the 90 s after which the API server drops an idle connection, so that it never sends into one that is closing.
	idleTimeout  = 2 * time.Minute
	drainTimeout = 10 * time.Second

	// A connection takes up to 100 KiB with TLS and unfinished headers, so these take at most 25 + 2 x 3 MiB.
	webhookConnections, plainConnections = 256, 64
)

// serve answers until the context ends, and then drains.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, maxConnections int) error {
	server := &http.Server{
		Handler: handler, ConnState: closingTheStalest(maxConnections), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

// closingTheStalest makes room for a new connection by closing the one that has done nothing for longest.
// A plain limit would let idle connections lock the API server out.
func closingTheStalest(limit int) func(net.Conn, http.ConnState) {
	open := lru.NewWithEvictionFunc(limit, func(key lru.Key, _ any) {
		conn := key.(net.Conn)
		// Closing the TLS layer would wait to send its goodbye.
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn()
		}
		_ = conn.Close()
	})
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			open.Add(conn, nil)
		case http.StateClosed:
			open.Remove(conn)
		default:
			open.Get(conn)
		}
	}
}
