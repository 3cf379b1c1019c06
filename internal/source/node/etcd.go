package node

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/certlatch/certlatch/pkg/rules/node"
)

// etcdMember is one endpoint of etcd.
type etcdMember struct {
	scheme, host string
	tls          *tls.Config
	// speaksGRPC is false for an endpoint that etcd keeps for HTTP alone.
	speaksGRPC bool
}

const statusMethod, membersMethod = "/etcdserverpb.Maintenance/Status", "/etcdserverpb.Cluster/MemberList"

// etcdView is what one member says of its cluster. It is zero where an answer is not etcd's gRPC.
type etcdView struct {
	cluster uint64
	members []node.Member
	alarms  []string
}

// describe takes the alarms from the status, because asking for them appends to etcd's log.
func (m etcdMember) describe(ctx context.Context, answer []byte) (view etcdView) {
	var status etcdserverpb.StatusResponse
	if !m.speaksGRPC || proto.Unmarshal(answer, &status) != nil || status.Header == nil {
		return view
	}
	view.cluster = status.Header.ClusterId
	for _, said := range status.Errors {
		if _, alarm, isAlarm := strings.Cut(said, "alarm:"); isAlarm && !slices.Contains(view.alarms, strings.TrimSpace(alarm)) {
			view.alarms = append(view.alarms, strings.TrimSpace(alarm))
		}
	}
	var list etcdserverpb.MemberListResponse
	if answer, _, err := m.call(ctx, membersMethod); err == nil && proto.Unmarshal(answer, &list) == nil {
		for _, member := range list.Members {
			view.members = append(view.members, node.Member{Name: member.Name, PeerURLs: member.PeerURLs, IsLearner: member.IsLearner})
		}
	}
	return view
}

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
