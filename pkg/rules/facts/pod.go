package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// Pod is a static pod, from its manifest or from its mirror in the API. The zero value is none.
type Pod struct {
	Image string
	Flags flags.Flags
	// A Mount has no HostPath if its volume is of another kind.
	Mounts kubeadmconfig.Mounts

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
	// A sidecar may come first.
	container := pod.Spec.Containers[max(0, slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == component }))]
	hostPaths := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			hostPaths[volume.Name] = path.Clean(volume.HostPath.Path)
		}
	}
	read := Pod{Image: container.Image, Flags: flags.Parse(slices.Concat(container.Command, container.Args)).Dashed()}
	read.Address = cmp.Or(pod.Annotations[APIServerAnnotation], pod.Annotations[EtcdAnnotation])
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			read.IsDown, read.Changed = condition.Status != corev1.ConditionTrue, condition.LastTransitionTime.Time
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if state := status.State; status.Name == container.Name && state.Running != nil {
			read.Started = state.Running.StartedAt.Time
		}
	}
	for _, mount := range container.VolumeMounts {
		read.Mounts = append(read.Mounts, kubeadmconfig.Mount{Name: mount.Name, HostPath: hostPaths[mount.Name], MountPath: path.Clean(mount.MountPath)})
	}
	return read
}

// Exists is false for the zero value.
func (p Pod) Exists() bool { return p.Flags != nil }

// Version is the tag of the image, such as v1.34.3.
func (p Pod) Version() string {
	image, _, _ := strings.Cut(p.Image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return tag
}

// OnHost returns where the node has a file that the pod sees. One that no mount covers is taken to be at the same path.
func (p Pod) OnHost(file string) string {
	onHost, _ := p.Mounts.OnHost(file)
	return cmp.Or(onHost, path.Clean(file))
}
