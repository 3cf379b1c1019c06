package lab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is the chart's container, run as a process by a stand-in for the kubelet.
type Pod struct {
	*Process
	WebhookAddress, MetricsAddress, HealthAddress string
	// Root holds the volumes at their mount paths.
	Root string

	spec          corev1.PodSpec
	cluster       *Cluster
	addresses     map[string]string
	shutdownDelay time.Duration
}

// startPod runs the container with its own arguments, volumes, environment and account. Only the
// addresses are changed, to loopback. As root it runs in a chroot, as the pod's user; otherwise the paths are moved.
func startPod(t T, c *Cluster, spec corev1.PodSpec) *Pod {
	t.Helper()
	p := &Pod{Root: filepath.Join(t.TempDir(), "root"), spec: spec, cluster: c, addresses: map[string]string{}}
	container := spec.Containers[0]
	p.SyncVolumes(t)

	command := Command{Path: Certlatch(t), Args: p.onLoopback(t, container), Env: []string{"KUBECONFIG=", "HOME=/"}}
	for _, variable := range container.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	token := c.Token(t, Name, spec.ServiceAccountName)
	if os.Geteuid() == 0 && os.Getenv("CERTLATCH_BINARY") == "" {
		account := filepath.Join(p.Root, "var/run/secrets/kubernetes.io/serviceaccount")
		WriteFile(t, filepath.Join(account, "token"), []byte(token))
		WriteFile(t, filepath.Join(account, "ca.crt"), c.CA)
		// A copy made by this process could still be open in a child that it forks meanwhile.
		if binary := filepath.Join(p.Root, "certlatch"); os.Link(command.Path, binary) != nil {
			Command{Path: "cp", Args: []string{command.Path, binary}}.Run(t).Must(t)
		}
		host, port := Split(cmp.Or(c.PodAddress, c.Address))
		command.Env = append(command.Env, "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port)
		command.Path, command.Dir, command.Chroot, command.User = "/certlatch", "/", p.Root, uint32(*spec.SecurityContext.RunAsUser)
	} else {
		for i, arg := range command.Args {
			command.Args[i] = strings.Replace(arg, "=/", "="+p.Root+"/", 1)
		}
		command.Args = append(command.Args, "--kubeconfig="+c.kubeconfigAt(t, cmp.Or(c.PodAddress, c.Address), token))
	}

	p.Process = command.Start(t)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		p.WaitUntil(t, func() error {
			if status, body := Get(p.addresses[probe.HTTPGet.Port.String()] + probe.HTTPGet.Path); status != http.StatusOK {
				return fmt.Errorf("%s: %d %s\n%s", probe.HTTPGet.Path, status, body, p.Output())
			}
			return nil
		})
	}
	return p
}

// onLoopback gives each declared port an address. A port that the arguments do not open stays dead.
func (p *Pod) onLoopback(t T, container corev1.Container) []string {
	t.Helper()
	args := append([]string{}, container.Args...)
	for _, port := range container.Ports {
		address := NewAddress(t)
		p.addresses[port.Name] = address
		for i, arg := range container.Args {
			switch flag, value, _ := strings.Cut(arg, "="); {
			case value == fmt.Sprint(":", port.ContainerPort):
				args[i] = flag + "=" + address
			case flag == "--port" && value == fmt.Sprint(port.ContainerPort):
				host, number := Split(address)
				args[i] = "--port=" + number
				args = append(args, "--host="+host)
			case flag == "--shutdown-delay":
				p.shutdownDelay, _ = time.ParseDuration(value)
			}
		}
	}
	p.WebhookAddress, p.MetricsAddress, p.HealthAddress = p.addresses["webhook"], p.addresses["metrics"], p.addresses["health"]
	return args
}

// SyncVolumes writes the pod's ConfigMaps and Secrets to their mount paths.
func (p *Pod) SyncVolumes(t T) {
	t.Helper()
	files := map[string]map[string][]byte{}
	for _, volume := range p.spec.Volumes {
		if volume.Secret != nil {
			secret, err := p.cluster.Core.Secrets(Name).Get(context.Background(), volume.Secret.SecretName, metav1.GetOptions{})
			Check(t, err)
			files[volume.Name] = secret.Data
			continue
		}
		configMap, err := p.cluster.Core.ConfigMaps(Name).Get(context.Background(), volume.ConfigMap.Name, metav1.GetOptions{})
		Check(t, err)
		files[volume.Name] = map[string][]byte{}
		for name, content := range configMap.Data {
			files[volume.Name][name] = []byte(content)
		}
	}
	for _, mount := range p.spec.Containers[0].VolumeMounts {
		for name, content := range files[mount.Name] {
			WriteFile(t, filepath.Join(p.Root, mount.MountPath, name), content)
		}
	}
}

// Token returns a token of a ServiceAccount.
func (c *Cluster) Token(t T, namespace, account string) string {
	t.Helper()
	request, err := c.Core.ServiceAccounts(namespace).CreateToken(context.Background(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	Check(t, err)
	return request.Status.Token
}

// Get fetches host:port/path over plain HTTP. On failure the status is 0 and the body is the error.
func Get(target string) (status int, body string) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + target)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}
