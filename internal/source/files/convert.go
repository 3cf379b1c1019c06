package files

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// toNewestVersion rewrites a configuration whose API version is left to a tool, so that the forms of all versions pass.
func toNewestVersion(config map[string]any) {
	config["apiVersion"], config["kind"] = kubeadmconfig.Group+"/v1beta4", kubeadmconfig.Key
	for _, gone := range [][]string{{"apiServer", "timeoutForControlPlane"}, {"dns", "type"}, {"useHyperKubeImage"}} {
		unstructured.RemoveNestedField(config, gone...)
	}
	for _, path := range [][]string{{"apiServer"}, {"controllerManager"}, {"scheduler"}, {"etcd", "local"}} {
		component := mappingAt(config, path...)
		if args := mappingAt(component, "extraArgs"); args != nil {
			component["extraArgs"] = asList(args)
		}
	}
}

func asList(args map[string]any) []any {
	list := []any{}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		list = append(list, map[string]any{"name": name, "value": args[name]})
	}
	return list
}

// mappingAt returns nil where there is none.
func mappingAt(fields map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	mapping, _ := value.(map[string]any)
	return mapping
}
