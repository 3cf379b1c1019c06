package node

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// etcdMember is one endpoint of etcd.
type etcdMember struct {
	scheme, host string
	tls          *tls.Config
	// speaksGRPC is false for an endpoint that etcd keeps for HTTP alone.
	speaksGRPC bool
}

const statusMethod = "/etcdserverpb.Maintenance/Status"

// stage is how far a call got.
type stage int32

const (
	nothing stage = iota
	connection
	// handshake means that the server showed a certificate.
	handshake
)

// An empty gRPC message is its header alone: no compression, and a length of zero.
const grpcHeader = "\x00\x00\x00\x00\x00"

// call sends an empty request, with no proxy and no redirect. Any answer shows that etcd has accepted the client.
func (m etcdMember) call(ctx context.Context, method string) (answer []byte, _ stage, _ error) {
	var reached atomic.Int32
	transport := &http.Transport{TLSClientConfig: m.tls.Clone(), Protocols: &http.Protocols{}}
	defer transport.CloseIdleConnections()
	transport.Protocols.SetHTTP1(!m.speaksGRPC || m.scheme == "https")
	transport.Protocols.SetHTTP2(m.speaksGRPC)
	transport.Protocols.SetUnencryptedHTTP2(m.speaksGRPC)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		ConnectDone: func(_, _ string, err error) {
			if err == nil {
				reached.Store(int32(connection))
			}
		},
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) {
			_, isRejected := errors.AsType[*tls.CertificateVerificationError](err)
			if alert, isNetwork := errors.AsType[*net.OpError](err); err == nil || isRejected || isNetwork && alert.Op == "remote error" {
				reached.Store(int32(handshake))
			}
		},
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.scheme+"://"+m.host+method, strings.NewReader(grpcHeader))
	if err != nil {
		return nil, nothing, err
	}
	request.Header.Set("Content-Type", "application/grpc")
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(response.Body, 1<<20))
		// This is how Go's servers answer plain HTTP on a TLS port.
		if response.StatusCode == http.StatusBadRequest {
			err = errors.New(response.Status)
		}
	}
	return answer[min(len(answer), len(grpcHeader)):], stage(reached.Load()), err
}
