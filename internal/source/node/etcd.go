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

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/certlatch/certlatch/pkg/rules/node"
)

// etcdMember is one endpoint of etcd.
type etcdMember struct {
	scheme, host string
	tls          *tls.Config
	// speaksGRPC is false for an endpoint that etcd keeps for HTTP alone.
	speaksGRPC bool
}

// etcdView is what one member says of its cluster.
type etcdView struct {
	cluster uint64
	// members is nil if it refused to list them, as a learner does.
	members   []node.Member
	alarms    []string
	hasLeader bool
}

// view takes the alarms from the status, because asking for them appends to etcd's log.
func (m etcdMember) view(ctx context.Context) (etcdView, error) {
	secure := insecure.NewCredentials()
	if m.scheme == "https" {
		secure = credentials.NewTLS(m.tls)
	}
	connection, err := grpc.NewClient("passthrough:///"+m.host, grpc.WithTransportCredentials(secure), grpc.WithNoProxy())
	if err != nil {
		return etcdView{}, err
	}
	defer connection.Close()

	status, err := etcdserverpb.NewMaintenanceClient(connection).Status(ctx, &etcdserverpb.StatusRequest{})
	if err != nil {
		return etcdView{}, err
	}
	view := etcdView{cluster: status.GetHeader().GetClusterId(), hasLeader: status.Leader != 0}
	for _, said := range status.Errors {
		if _, alarm, isAlarm := strings.Cut(said, "alarm:"); isAlarm {
			view.alarms = append(view.alarms, strings.TrimSpace(alarm))
		}
	}
	if status.IsLearner {
		return view, nil
	}
	list, err := etcdserverpb.NewClusterClient(connection).MemberList(ctx, &etcdserverpb.MemberListRequest{})
	for _, member := range list.GetMembers() {
		view.members = append(view.members, node.Member{
			ID: member.ID, Name: member.Name, PeerURLs: member.PeerURLs, ClientURLs: member.ClientURLs, IsLearner: member.IsLearner,
		})
	}
	return view, err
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

// greet sends an empty request, with no proxy and no redirect. Any answer shows that etcd has accepted the client.
// gRPC's own client would not say at which stage a connection failed.
func (m etcdMember) greet(ctx context.Context) (stage, error) {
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
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.scheme+"://"+m.host+"/etcdserverpb.Maintenance/Status", strings.NewReader(grpcHeader))
	if err != nil {
		return nothing, err
	}
	request.Header.Set("Content-Type", "application/grpc")
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<20))
		// This is how Go's servers answer plain HTTP on a TLS port.
		if response.StatusCode == http.StatusBadRequest {
			err = errors.New(response.Status)
		}
	}
	return stage(reached.Load()), err
}
