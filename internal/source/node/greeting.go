package node

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
)

// greeting is the smallest exchange that shows that etcd has accepted a connection.
type greeting struct {
	// protocols are offered in the TLS handshake.
	protocols  []string
	request    string
	readAnswer func(*bufio.Reader) error
}

var getVersion = greeting{nil, "GET /version HTTP/1.1\r\nHost: etcd\r\nConnection: close\r\n\r\n", func(answer *bufio.Reader) error {
	response, err := http.ReadResponse(answer, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// This is how Go's servers answer plain HTTP on a TLS port.
	if response.StatusCode == http.StatusBadRequest {
		return errors.New(response.Status)
	}
	return nil
}}

// openHTTP2 sends the preface and an empty SETTINGS frame, to which a gRPC server answers with its own.
var openHTTP2 = greeting{[]string{"h2"}, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00", func(answer *bufio.Reader) error {
	const settingsFrame = 4
	header, err := answer.Peek(4)
	if err == nil && header[3] != settingsFrame {
		return errors.New("the answer is not HTTP/2")
	}
	return err
}}

// stage is how far a greeting got.
type stage int

const (
	nothing stage = iota
	connection
	// handshake means that the server showed a certificate.
	handshake
)

// send greets an address, over TLS if config is set. It uses no proxy and follows no redirect.
func (g greeting) send(ctx context.Context, address string, config *tls.Config) (stage, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nothing, err
	}
	defer conn.Close()
	deadline, _ := ctx.Deadline()
	if err := conn.SetDeadline(deadline); err != nil {
		return connection, err
	}

	reached := connection
	if config != nil {
		config = config.Clone()
		config.NextProtos = g.protocols
		config.VerifyConnection = func(tls.ConnectionState) error { reached = handshake; return nil }
		conn = tls.Client(conn, config)
	}
	_, err = io.WriteString(conn, g.request)
	if _, rejected := errors.AsType[*tls.CertificateVerificationError](err); rejected {
		return handshake, err
	}
	// Read even after a failed write: the server's alert names the cause.
	return reached, g.readAnswer(bufio.NewReader(io.LimitReader(conn, 64<<10)))
}
