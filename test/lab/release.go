package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Name is the release's name and its namespace.
const Name = "certlatch"

// Release is the installed chart. It stands in for the Deployment controller and for kube-proxy.
type Release struct {
	// Helm is the program, and Chart a directory or archive.
	Helm, Chart string
	cluster     *Cluster

	mu       sync.Mutex
	pods     []*Pod
	next     int
	listener net.Listener
}

// NewRelease prepares a release of the checkout's chart with Helm 4.
func (c *Cluster) NewRelease(t T) *Release {
	t.Helper()
	return &Release{Helm: Program(t, "helm-4"), Chart: InProject("charts", "certlatch"), cluster: c}
}

// Install installs the chart and starts its pods.
func (c *Cluster) Install(t T, helmArgs ...string) *Release {
	t.Helper()
	r := c.NewRelease(t)
	// That download is a large part of Helm's work. The tests of the chart itself call Upgrade, and validate.
	r.Upgrade(t, append(helmArgs, "--disable-openapi-validation")...)
	return r
}

// Run runs Helm in the release's namespace.
func (r *Release) Run(t T, args ...string) Result {
	t.Helper()
	return r.cluster.Command(r.Helm, append(args, "--namespace", Name)...).Run(t)
}

// Apply runs helm upgrade --install, and starts no pod.
func (r *Release) Apply(t T, helmArgs ...string) Result {
	t.Helper()
	args := []string{"upgrade", "--install", "--create-namespace", "--reset-values", Name, r.Chart, "--set=shutdownDelaySeconds=0"}
	if os.Geteuid() != 0 {
		args = append(args, "--set=service.port=8443")
	}
	return r.Run(t, append(args, helmArgs...)...).Must(t)
}

// Upgrade is Apply and then Roll.
func (r *Release) Upgrade(t T, helmArgs ...string) Result {
	t.Helper()
	result := r.Apply(t, helmArgs...)
	r.Roll(t)
	return result
}

// Deployment returns the chart's Deployment as it is stored.
func (r *Release) Deployment(t T) *appsv1.Deployment {
	t.Helper()
	data, err := r.cluster.Core.RESTClient().Get().AbsPath("/apis/apps/v1/namespaces", Name, "deployments", Name).
		SetHeader("Accept", "application/json").DoRaw(context.Background())
	Check(t, err)
	deployment := &appsv1.Deployment{}
	Check(t, json.Unmarshal(data, deployment))
	return deployment
}

// Roll replaces the pods one by one, each only after its successor is ready.
func (r *Release) Roll(t T) {
	t.Helper()
	deployment, old := r.Deployment(t), r.Pods()
	r.serve(t)
	for i := range max(int(*deployment.Spec.Replicas), len(old)) {
		if i < int(*deployment.Spec.Replicas) {
			pod := startPod(t, r.cluster, deployment.Spec.Template.Spec)
			r.setPods(append(r.Pods(), pod))
		}
		if i < len(old) {
			r.retire(t, old[i])
		}
	}
	r.reportPods(t)
	r.awaitRegistration(t)
}

// reportPods sets the Deployment's status.
func (r *Release) reportPods(t T) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"status":{"replicas":%d,"readyReplicas":%[1]d}}`, len(r.Pods()))
	Check(t, r.cluster.Core.RESTClient().Patch(types.MergePatchType).AbsPath("/apis/apps/v1/namespaces", Name, "deployments", Name, "status").
		Body(patch).Do(context.Background()).Error())
}

// retire signals first and changes the endpoints a little later, in the order in which a cluster does.
func (r *Release) retire(t T, pod *Pod) {
	t.Helper()
	pod.Signal(syscall.SIGTERM)
	time.Sleep(min(pod.shutdownDelay/4, 500*time.Millisecond))
	r.setPods(slices.DeleteFunc(r.Pods(), func(p *Pod) bool { return p == pod }))
	pod.Wait(t, Patience).Must(t)
}

// Kill ends all pods at once.
func (r *Release) Kill(t T) {
	t.Helper()
	for _, pod := range r.Pods() {
		pod.Kill()
	}
	r.setPods(nil)
	r.reportPods(t)
}

// Pods returns the pods behind the Service.
func (r *Release) Pods() []*Pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.pods)
}

func (r *Release) setPods(pods []*Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pods = pods
}

// Metric is FindMetric for a series that must be there, so that a zero means zero.
func (r *Release) Metric(t T, name string, labels ...string) float64 {
	t.Helper()
	sum, found := r.FindMetric(t, name, labels...)
	if !found {
		t.Fatalf("no pod has the series %s%v", name, labels)
	}
	return sum
}

// FindMetric returns the sum over all pods of the series that contain all of these texts. A failed scrape ends the run.
func (r *Release) FindMetric(t T, name string, labels ...string) (sum float64, found bool) {
	t.Helper()
	for _, pod := range r.Pods() {
		status, page := Get(pod.MetricsAddress + "/metrics")
		if status != http.StatusOK {
			t.Fatalf("the scrape failed: %d %s", status, page)
		}
		value, has := SumMetric(page, name, labels...)
		sum, found = sum+value, found || has
	}
	return sum, found
}

// awaitRegistration waits for the API server to take up a new webhook, which it does with a short delay.
func (r *Release) awaitRegistration(t T) {
	t.Helper()
	namespace, err := r.cluster.Core.Namespaces().Get(context.Background(), metav1.NamespaceSystem, metav1.GetOptions{})
	Check(t, err)
	if _, bypassed := namespace.Labels["certlatch.io/bypass"]; bypassed {
		return
	}
	Eventually(t, Patience, func() error {
		_ = r.cluster.createGuardedAsDryRun() // a denial shows just as well that the webhook is called
		if r.Metric(t, "certlatch_decisions_total") == 0 {
			return fmt.Errorf("the API server does not call the webhook:\n%s", r.Pods()[0].Output())
		}
		return nil
	})
}

func (c *Cluster) createGuardedAsDryRun() (err error) {
	for resource, name := range map[string]string{"configmaps": "kubeadm-config", "secrets": "k3s-serving"} {
		err = errors.Join(err, c.Core.RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource(resource).Param("dryRun", "All").
			SetHeader("Content-Type", "application/json").Body(fmt.Appendf(nil, `{"metadata":{"name":%q}}`, name)).Do(context.Background()).Error())
	}
	return err
}

// serve listens on the Service's ClusterIP, and hands each connection to the next pod.
func (r *Release) serve(t T) {
	t.Helper()
	service, err := r.cluster.Core.Services(Name).Get(context.Background(), Name, metav1.GetOptions{})
	Check(t, err)
	port := service.Spec.Ports[0]
	address := fmt.Sprintf("%s:%d", service.Spec.ClusterIP, port.Port)
	if r.listener != nil && r.listener.Addr().String() == address {
		return
	}
	listener, err := net.Listen("tcp", address)
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	r.listener = listener
	go Forward(listener, func() string { return r.pick(port.TargetPort.String()) })
}

func (r *Release) pick(portName string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next++
	if len(r.pods) == 0 {
		return ""
	}
	return r.pods[r.next%len(r.pods)].addresses[portName]
}

// Forward joins each connection to an address, until the listener is closed.
func Forward(listener net.Listener, address func() string) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go join(conn, address())
	}
}

func join(conn net.Conn, address string) {
	defer conn.Close()
	target, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer target.Close()
	go func() {
		_, _ = io.Copy(target, conn)
		target.Close()
	}()
	_, _ = io.Copy(conn, target)
}

// SumMetric adds up the series on a metrics page that have this name and contain all of these texts.
func SumMetric(page, name string, labels ...string) (sum float64, found bool) {
	for line := range strings.Lines(page) {
		series, value := line[:max(strings.LastIndex(line, " "), 0)], 0.0
		if metric, _, _ := strings.Cut(series, "{"); metric == name && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series, label) }) {
			_, _ = fmt.Sscan(line[len(series):], &value)
			sum, found = sum+value, true
		}
	}
	return sum, found
}
