package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/certlatch/certlatch/test/fixture"
)

// Newest is the Kubernetes version that most tests use, and Oldest the first that is supported.
const (
	Newest = "1.34"
	Oldest = "1.24"
)

// Cluster is a real etcd and kube-apiserver. It has no kubelet, scheduler or controllers.
type Cluster struct {
	Version, Address string
	// Kubeconfig and Core act as kubernetes-admin, in system:masters.
	Kubeconfig     string
	Core           corev1client.CoreV1Interface
	CA, AccountKey []byte
	// MayBeUnready lets StartAPIServer return once the server answers.
	MayBeUnready bool
	// PodAddress is where pods find the API server, if not at Address.
	PodAddress string

	dir, token, serviceRange string
	command                  Command
	apiServer                *Process
	etcd                     *etcd
}

// ClusterOptions replace the lab's own choices, for an API server on a PKI that kubeadm made.
type ClusterOptions struct {
	Version, Address, ServiceRange string
	// PKI is a directory with ca.crt, apiserver.crt and apiserver.key.
	PKI  string
	Args []string
	// Joins is a cluster whose etcd, administrator and token key this API server shares.
	Joins      *Cluster
	AccountKey []byte
}

// StartCluster starts an empty cluster.
func StartCluster(t T, o ClusterOptions) *Cluster {
	t.Helper()
	c := &Cluster{Version: cmp.Or(o.Version, Newest), Address: cmp.Or(o.Address, NewAddress(t)), dir: t.TempDir()}
	host, port := Split(c.Address)
	file := func(name string, data []byte) string { return WriteFile(t, filepath.Join(c.dir, name), data) }
	if o.PKI == "" {
		ca := fixture.NewCA("kubernetes")
		serving := ca.Issue(fixture.Leaf{Names: []string{host}})
		o.PKI = filepath.Dir(file("ca.crt", ca.CertPEM))
		file("apiserver.crt", serving.CertPEM)
		file("apiserver.key", serving.KeyPEM)
	}
	if first := o.Joins; first != nil {
		c.etcd, c.token, c.AccountKey, c.serviceRange = first.etcd, first.token, first.AccountKey, first.serviceRange
	} else {
		c.etcd, c.token, c.AccountKey, c.serviceRange = startEtcd(t, NewAddress(t), nil, nil), rand.Text(), fixture.NewCA("accounts").KeyPEM, cmp.Or(o.ServiceRange, NewServiceRange())
	}
	if o.AccountKey != nil {
		c.AccountKey = o.AccountKey
	}
	token, accountKey := c.token, file("sa.key", c.AccountKey)

	c.command = Command{Path: Program(t, "kube-apiserver-"+c.Version), Args: append([]string{
		"--etcd-servers=" + c.etcd.url,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		// The API server dials a webhook at its ClusterIP, which must therefore be on loopback.
		"--service-cluster-ip-range=" + c.serviceRange, "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + filepath.Join(o.PKI, "apiserver.crt"), "--tls-private-key-file=" + filepath.Join(o.PKI, "apiserver.key"),
		"--client-ca-file=" + filepath.Join(o.PKI, "ca.crt"), "--cert-dir=" + c.dir,
		"--token-auth-file=" + file("tokens.csv", []byte(token+",kubernetes-admin,1,system:masters\n")),
		"--authorization-mode=Node,RBAC", "--allow-privileged", "--disable-admission-plugins=ServiceAccount",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + accountKey, "--service-account-signing-key-file=" + accountKey,
	}, slices.Concat(ifFrugal(frugalAPIServer), o.Args)...)}

	c.CA = ReadFile(t, filepath.Join(o.PKI, "ca.crt"))
	c.Kubeconfig = c.KubeconfigFor(t, token)
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	Check(t, err)
	config.QPS, config.WarningHandler, config.ContentType = -1, rest.NoWarnings{}, "application/vnd.kubernetes.protobuf"
	c.Core = corev1client.NewForConfigOrDie(config)
	c.StartAPIServer(t)
	return c
}

// StartAPIServer starts the API server, and is called again only after StopAPIServer.
func (c *Cluster) StartAPIServer(t T) {
	t.Helper()
	c.apiServer = c.command.Start(t)
	c.apiServer.WaitUntil(t, func() error {
		_, namespaceErr := c.Core.Namespaces().Get(context.Background(), metav1.NamespacePublic, metav1.GetOptions{})
		if c.MayBeUnready {
			return namespaceErr
		}
		return cmp.Or(c.Core.RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error(), namespaceErr)
	})
}

// StopAPIServer kills the API server. etcd keeps its data.
func (c *Cluster) StopAPIServer() { c.apiServer.Kill() }

// BackUp copies etcd's data. restore puts the copy back, and restarts etcd and the API server.
func (c *Cluster) BackUp(t T) (restore func()) {
	t.Helper()
	backup := filepath.Join(t.TempDir(), "data")
	whileStopped := func(script string) {
		c.StopAPIServer()
		c.etcd.process.Signal(syscall.SIGTERM)
		c.etcd.process.Wait(t, Patience)
		Command{Path: "sh", Args: []string{"-c", script, c.etcd.dataDir, backup}}.Run(t).Must(t)
		c.etcd.start(t)
		c.StartAPIServer(t)
	}
	whileStopped(`cp -a "$0" "$1"`)
	return func() { whileStopped(`rm -r "$0" && mv "$1" "$0"`) }
}

// KubeconfigFor writes a kubeconfig with the token, and returns its path.
func (c *Cluster) KubeconfigFor(t T, token string) string {
	t.Helper()
	return c.kubeconfigAt(t, c.Address, token)
}

func (c *Cluster) kubeconfigAt(t T, address, token string) string {
	t.Helper()
	path := filepath.Join(c.dir, "kubeconfig-"+rand.Text())
	Check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: "https://" + address, CertificateAuthorityData: c.CA}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path))
	return path
}

// Command returns a command that is pointed at this cluster, and keeps its caches out of the user's home.
func (c *Cluster) Command(path string, args ...string) Command {
	return Command{Path: path, Args: args, Env: []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.dir, "HELM_NAMESPACE=", "NO_PROXY=*"}}
}

// Kubectl runs kubectl, in kube-system unless the arguments name another namespace.
func (c *Cluster) Kubectl(t T, args ...string) Result {
	t.Helper()
	return c.KubectlWith(t, nil, args...)
}

// KubectlWith is Kubectl with standard input.
func (c *Cluster) KubectlWith(t T, stdin []byte, args ...string) Result {
	t.Helper()
	command := c.Command(Program(t, "kubectl"), append([]string{"--namespace=kube-system"}, args...)...)
	command.Stdin = stdin
	return command.Run(t)
}

// Edit runs kubectl edit on kubeadm-config, with an editor that replaces one word. If kubectl reopens
// the editor, that prints the reason at the top of the file and gives up.
func (c *Cluster) Edit(t T, from, to string) Result {
	t.Helper()
	editor := "sh " + WriteFile(t, filepath.Join(c.dir, "editor.sh"), fmt.Appendf(nil,
		`sed -n '/^# .* was not valid/,/^#$/p' "$1" | grep . || sed -i 's/%s/%s/' "$1"`, from, to))
	command := c.Command(Program(t, "kubectl"), "--namespace=kube-system", "edit", "configmap", "kubeadm-config")
	command.Env = append(command.Env, "KUBE_EDITOR="+editor, "SHELL=/bin/sh", "TMPDIR="+c.dir)
	return command.Run(t)
}

// Found makes this a healthy cluster of master01, which founded it, master02 and master03.
func (c *Cluster) Found(t T) {
	t.Helper()
	version := "v" + c.Version + ".3"
	c.SetNode(t, fixture.ControlPlaneNode("master01", 1, version))
	info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cluster-info"}}
	_, err := c.Core.ConfigMaps(metav1.NamespacePublic).Create(context.Background(), info, metav1.CreateOptions{})
	Check(t, err)
	for n := 2; n <= 3; n++ {
		c.SetNode(t, fixture.ControlPlaneNode(fmt.Sprintf("master%02d", n), n, version))
	}
}

// SetNode creates a Node, or sets the status of one that exists.
func (c *Cluster) SetNode(t T, node *corev1.Node) {
	t.Helper()
	_, err := c.Core.Nodes().Create(context.Background(), node, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = c.Core.Nodes().UpdateStatus(context.Background(), node, metav1.UpdateOptions{})
	}
	Check(t, err)
}

// Write creates or replaces a ConfigMap or Secret in kube-system, as the field manager, and returns the API server's answer.
func (c *Cluster) Write(manager string, object fixture.Object) error {
	resource := "configmaps"
	if _, isSecret := object.(*corev1.Secret); isSecret {
		resource = "secrets"
	}
	send := func(request *rest.Request) error {
		return request.Namespace(metav1.NamespaceSystem).Resource(resource).Param("fieldManager", manager).Body(object).Do(context.Background()).Error()
	}
	err := send(c.Core.RESTClient().Put().Name(object.GetName()))
	if apierrors.IsNotFound(err) {
		return send(c.Core.RESTClient().Post())
	}
	return err
}

// Config returns the stored ClusterConfiguration.
func (c *Cluster) Config(t T) string {
	t.Helper()
	stored, err := c.Core.ConfigMaps(metav1.NamespaceSystem).Get(context.Background(), "kubeadm-config", metav1.GetOptions{})
	Check(t, err)
	return stored.Data["ClusterConfiguration"]
}
