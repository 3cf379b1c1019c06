package kubeadm

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

func anEndpointSurvives(before, after *kubeadmconfig.ExternalEtcd) bool {
	return addressesOf(before).Intersection(addressesOf(after)).Len() > 0
}

// addressesOf leaves out what does not change which member is meant.
func addressesOf(etcd *kubeadmconfig.ExternalEtcd) sets.Set[string] {
	addresses := sets.New[string]()
	for _, endpoint := range etcd.Endpoints {
		endpoint = strings.ToLower(strings.TrimSpace(endpoint))
		endpoint = strings.TrimPrefix(strings.TrimPrefix(endpoint, "https://"), "http://")
		addresses.Insert(strings.TrimSuffix(endpoint, "/"))
	}
	return addresses.Delete("")
}
