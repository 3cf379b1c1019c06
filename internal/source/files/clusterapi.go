package files

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const clusterAPIKey = "clusterConfiguration"

// clusterAPIPaths lead to the configuration in each kind of Cluster API that has one.
var clusterAPIPaths = map[string][]string{
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec", clusterAPIKey},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec", clusterAPIKey},
	"KubeadmConfig":               {"spec", clusterAPIKey},
	"KubeadmConfigTemplate":       {"spec", "template", "spec", clusterAPIKey},
}

// fieldsFromTheCluster are filled in from the Cluster object where the configuration leaves them empty.
var fieldsFromTheCluster = []string{
	"clusterName", "controlPlaneEndpoint", "networking.dnsDomain", "networking.podSubnet", "networking.serviceSubnet",
}

// addClusterAPI takes the configuration out of a Cluster API object, and leaves any other object alone.
func (s *search) addClusterAPI(o object) {
	path := clusterAPIPaths[o.GetKind()]
	if path == nil || !strings.Contains(o.GetAPIVersion(), ".cluster.x-k8s.io/") {
		return
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	unstructured.RemoveNestedField(o.Object, path...)
	config := object{location: o.at(path...)}
	config.Object, _ = value.(map[string]any)
	if isDeletion(config.Object) {
		config.Object = map[string]any{}
	}
	if config.Object == nil {
		_, isText := value.(string)
		if isText || s.extent == unrendered {
			s.skip(template)
			return
		}
		// A control plane without one has kubeadm's defaults. A worker needs none.
		if o.GetKind() != "KubeadmControlPlane" {
			return
		}
		config.Object = map[string]any{}
	}

	// Cluster API picks kubeadm's API version, and writes the days as durations.
	for _, own := range []string{"apiVersion", "certificateValidityPeriodDays", "caCertificateValidityPeriodDays"} {
		delete(config.Object, own)
	}
	version, _, _ := unstructured.NestedString(o.Object, "spec", "version")
	if version != "" {
		config.Object["kubernetesVersion"] = located{version, o.at("spec", "version").calledBy("spec.version")}
	}
	// The KubeadmConfigs in the same file name no release.
	if minorIn(version) != 0 {
		s.releases = append(s.releases, minorIn(version))
	}
	// A ClusterClass adds to a template, and an object without its machines is a patch for kustomize.
	extent := patch
	if version != "" && (o.has("spec", "machineTemplate") || o.has("spec", "infrastructureTemplate")) {
		extent = whole
	}

	guarded := fromFields(config, max(extent, s.extent), o.GetAnnotations())
	guarded.TakesOverride = true
	for _, field := range fieldsFromTheCluster {
		value, _, _ := unstructured.NestedString(config.Object, strings.Split(field, ".")...)
		if value == "" {
			guarded.Known.forget(field)
		}
	}
	s.add(guarded)
}
