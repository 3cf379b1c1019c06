package lab

import (
	"net"
	"path/filepath"

	"github.com/certlatch/certlatch/test/fixture"
)

// StartEtcd serves an etcd on the address. With a pair it speaks TLS, and accepts only clients from the CA.
func StartEtcd(t T, address string, server *fixture.Pair, clientCA []byte, args ...string) string {
	t.Helper()
	return startEtcd(t, address, server, clientCA, args...).url
}

type etcd struct {
	address, url, dataDir string
	command               Command
	process               *Process
}

func startEtcd(t T, address string, server *fixture.Pair, clientCA []byte, args ...string) *etcd {
	t.Helper()
	dir, url := t.TempDir(), "http://"+address
	if server != nil {
		url = "https://" + address
		args = append(args,
			"--client-cert-auth",
			"--cert-file="+WriteFile(t, filepath.Join(dir, "server.crt"), server.CertPEM),
			"--key-file="+WriteFile(t, filepath.Join(dir, "server.key"), server.KeyPEM),
			"--trusted-ca-file="+WriteFile(t, filepath.Join(dir, "ca.crt"), clientCA),
		)
	}
	peer := "http://" + NewAddress(t)
	args = append(args, "--data-dir="+filepath.Join(dir, "data"), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	args = append(args, ifFrugal(frugalEtcd)...)
	e := &etcd{address: address, url: url, dataDir: filepath.Join(dir, "data"), command: Command{Path: Program(t, "etcd"), Args: args}}
	e.start(t)
	return e
}

func (e *etcd) start(t T) {
	t.Helper()
	e.process = e.command.Start(t)
	e.process.WaitUntil(t, func() error { return Listens(e.address) })
}

// Listens returns nil if something accepts connections on the address.
func Listens(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}
