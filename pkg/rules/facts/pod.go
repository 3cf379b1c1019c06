package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// Pod is a static pod, from its manifest or from its mirror in the API. The zero value is none.
type Pod struct {
	Image string
	Flags flags.Flags
	// IsWrapped is true if a script or another program starts the component. Its Flags are then empty, because
	// such a command line can hold anything, passwords included.
	IsWrapped bool
	// A Mount has no HostPath if its volume is of another kind.
	Mounts kubeadmconfig.Mounts
	// Extras are its other parts that kubeadm does not write by default, such as "variable GOGC". They hold no value.
	Extras []string
	// ProbePort is where its probes send plain HTTP requests without credentials. It is zero if none does.
	ProbePort int32
	HasProbes bool

	// Only a mirror has the rest. Address is where kubeadm's annotation says that the component listens.
	Address string
	// Started is zero unless its container runs. IsDown is true while it is not ready, which it has been since Changed.
	Started, Changed time.Time
	IsDown           bool
}

// kubeadm finds a component by these.
const (
	APIServerAnnotation = "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint"
	EtcdAnnotation      = "kubeadm.kubernetes.io/etcd.advertise-client-urls"
)

// PodOf reads the container of a component, such as kube-scheduler. The pod must have a container.
func PodOf(pod *corev1.Pod, component string) Pod {
	container := ContainerOf(pod, component)
	read := Pod{
		Image:     container.Image,
		Flags:     flags.Flags{},
		IsWrapped: isWrapped(container, component),
		Mounts:    mountsOf(pod, container),
		Extras:    extrasOf(pod, container, component),
		Address:   cmp.Or(pod.Annotations[APIServerAnnotation], pod.Annotations[EtcdAnnotation]),
	}
	if !read.IsWrapped {
		read.Flags = flags.Parse(slices.Concat(container.Command, container.Args)).Dashed()
	}
	read.ProbePort, read.HasProbes = anonymousProbePort(container)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			read.IsDown, read.Changed = condition.Status != corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container.Name && status.State.Running != nil {
			read.Started = status.State.Running.StartedAt.Time
		}
	}
	return read
}

// ContainerOf returns the container that is named after a component, or else the first. A sidecar may come first.
func ContainerOf(pod *corev1.Pod, component string) *corev1.Container {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == component })
	return &pod.Spec.Containers[max(i, 0)]
}

func isWrapped(container *corev1.Container, component string) bool {
	words := slices.Concat(container.Command, container.Args)
	if len(words) == 0 {
		return false
	}
	// Without a command, the image's own entry point gets the flags.
	return path.Base(words[0]) != component && !strings.HasPrefix(words[0], "--")
}

func mountsOf(pod *corev1.Pod, container *corev1.Container) (mounts kubeadmconfig.Mounts) {
	hostPaths := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			hostPaths[volume.Name] = path.Clean(volume.HostPath.Path)
		}
	}
	for _, mount := range container.VolumeMounts {
		mounts = append(mounts, kubeadmconfig.Mount{Name: mount.Name, HostPath: hostPaths[mount.Name], MountPath: path.Clean(mount.MountPath)})
	}
	return mounts
}

// Exists is false for the zero value.
func (p Pod) Exists() bool { return p.Flags != nil }

// Version is the tag of the image, such as v1.34.3.
func (p Pod) Version() string {
	image, _, _ := strings.Cut(p.Image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return tag
}

// Repository is where the image comes from, such as registry.k8s.io, or "".
func (p Pod) Repository() string {
	image, _, _ := strings.Cut(p.Image, "@")
	return image[:max(strings.LastIndex(image, "/"), 0)]
}

// OnHost returns where the node has a file that the pod sees. One that no mount covers is taken to be at the same path.
func (p Pod) OnHost(file string) string {
	onHost, _ := p.Mounts.OnHost(file)
	return cmp.Or(onHost, path.Clean(file))
}

// EtcdImages returns the distinct images in the mirror pods of stacked etcd. An upgrade replaces etcd before any other
// pod, so a second image is the first sign of one.
func (f Facts) EtcdImages() sets.Set[string] {
	images := sets.New[string]()
	for _, server := range f.ControlPlane() {
		if pod := server.Pods[kubeadmconfig.Etcd]; pod.Exists() {
			images.Insert(pod.Image)
		}
	}
	return images
}
