package facts

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// The parts of a static pod, as Pod.Extras and Patches name them.
const (
	ImagePart   = "image"
	CommandPart = "command"
	ProbesPart  = "probes"
	// OtherProbesPart is for a patch that leaves no probe that sends HTTP requests without credentials.
	OtherProbesPart = "probes that are not anonymous"
)

// FlagPart names one of a component's flags.
func FlagPart(name string) string { return "flag " + name }

// VolumePart names one of a component's mounts.
func VolumePart(name string) string { return "volume " + name }

// VariablePart names one of a component's environment variables.
func VariablePart(name string) string { return "variable " + name }

// usualRequests are the resources that kubeadm requests for each component, in any release.
var usualRequests = map[string]map[corev1.ResourceName]string{
	kubeadmconfig.APIServer:         {corev1.ResourceCPU: "250m"},
	kubeadmconfig.ControllerManager: {corev1.ResourceCPU: "200m"},
	kubeadmconfig.Scheduler:         {corev1.ResourceCPU: "100m"},
	kubeadmconfig.Etcd:              {corev1.ResourceCPU: "100m", corev1.ResourceMemory: "100Mi", corev1.ResourceEphemeralStorage: "100Mi"},
}

// No manifest of a person's has more, and the webhook keeps these for every pod.
const maxExtras = 64

func extrasOf(pod *corev1.Pod, container *corev1.Container, component string) []string {
	var extras []string
	for _, variable := range container.Env {
		// kubeadm copies these from the shell in which it runs.
		if !strings.HasSuffix(strings.ToLower(variable.Name), "_proxy") {
			extras = append(extras, VariablePart(variable.Name))
		}
	}
	for _, other := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if other.Name != container.Name {
			extras = append(extras, "container "+other.Name)
		}
	}
	if len(pod.Spec.HostAliases) > 0 {
		extras = append(extras, "hostAliases")
	}
	if hasOwnProbes(container) {
		extras = append(extras, ProbesPart)
	}
	extras = append(extras, ownResources(container.Resources, component)...)
	slices.Sort(extras)
	return slices.Clone(extras[:min(len(extras), maxExtras)])
}

func ownResources(resources corev1.ResourceRequirements, component string) (parts []string) {
	for name := range resources.Limits {
		parts = append(parts, string(name)+" limit")
	}
	for name, requested := range resources.Requests {
		usual, isKubeadms := usualRequests[component][name]
		// The API server gives a limit's value to a request that is not set.
		followsLimit := !isKubeadms && requested.Equal(resources.Limits[name])
		isUsual := isKubeadms && requested.Equal(resource.MustParse(usual))
		if !isUsual && !followsLimit {
			parts = append(parts, string(name)+" request")
		}
	}
	return parts
}

// hasOwnProbes passes over the startup probe's failureThreshold, which follows one of kubeadm's timeouts.
func hasOwnProbes(container *corev1.Container) bool {
	differs := func(probe *corev1.Probe, delay, period int32, failures ...int32) bool {
		if probe == nil {
			return false
		}
		const timeout, defaultPeriod = 15, 10
		hasOtherTimes := probe.InitialDelaySeconds != delay || cmp.Or(probe.PeriodSeconds, defaultPeriod) != period || probe.TimeoutSeconds != timeout
		return !isAnonymousHTTP(probe) || hasOtherTimes || failures != nil && probe.FailureThreshold != failures[0]
	}
	return differs(container.LivenessProbe, 10, 10, 8) || differs(container.ReadinessProbe, 0, 1, 3) || differs(container.StartupProbe, 10, 10)
}

func isAnonymousHTTP(probe *corev1.Probe) bool {
	hasCredentials := func(header corev1.HTTPHeader) bool { return strings.EqualFold(header.Name, "Authorization") }
	return probe.HTTPGet != nil && !slices.ContainsFunc(probe.HTTPGet.HTTPHeaders, hasCredentials)
}

func anonymousProbePort(container *corev1.Container) (port int32, hasProbes bool) {
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		if probe == nil {
			continue
		}
		hasProbes = true
		if !isAnonymousHTTP(probe) {
			continue
		}
		port = probe.HTTPGet.Port.IntVal
		for _, named := range container.Ports {
			if port == 0 && named.Name == probe.HTTPGet.Port.StrVal {
				port = named.ContainerPort
			}
		}
		if port != 0 {
			return port, true
		}
	}
	return 0, hasProbes
}

// KubeadmsRequests returns the resources that kubeadm requests for a component.
func KubeadmsRequests(component string) corev1.ResourceList {
	requests := corev1.ResourceList{}
	for name, quantity := range usualRequests[component] {
		requests[name] = resource.MustParse(quantity)
	}
	return requests
}
