package kubeadm

import (
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// An edit of kubeadm-config changes nothing until the next upgrade. So the running pods show whether an edit
// moves away from what works, or back to it.

// allRun reports whether every control-plane node has a mirror pod of the component that passes the test.
func allRun(component string, known facts.Facts, passes func(facts.Pod) bool) bool {
	for _, server := range known.ControlPlane() {
		if pod := server.Pods[component]; !pod.Exists() || !passes(pod) {
			return false
		}
	}
	return len(known.ControlPlane()) > 0
}

// anyAPIServer reports whether some API server's mirror pod passes the test.
func anyAPIServer(known facts.Facts, passes func(facts.Pod) bool) bool {
	return slices.ContainsFunc(known.ControlPlane(), func(server facts.Server) bool {
		pod := server.Pods[kubeadmconfig.APIServer]
		return pod.Exists() && passes(pod)
	})
}

// knowsPods reports whether any API server's mirror pod was seen.
func knowsPods(known facts.Facts) bool {
	return anyAPIServer(known, facts.Pod.Exists)
}

// usesEtcdFile returns a test for an API server that has this file as etcd's CA, certificate or key.
func usesEtcdFile(file string) func(facts.Pod) bool {
	return func(pod facts.Pod) bool {
		return slices.ContainsFunc([]string{"etcd-cafile", "etcd-certfile", "etcd-keyfile"}, func(flag string) bool {
			return samePath(pod.Flags.Last(flag), file)
		})
	}
}

// allRunWith reports whether every API server is ready with this file. That does not prove that it still exists.
func allRunWith(file string, known facts.Facts) bool {
	return allRun(kubeadmconfig.APIServer, known, func(pod facts.Pod) bool {
		return !pod.IsDown && usesEtcdFile(file)(pod)
	})
}

// usesEndpointOf returns a test for an API server that has one of this etcd's endpoints.
func usesEndpointOf(etcd *kubeadmconfig.ExternalEtcd) func(facts.Pod) bool {
	return func(pod facts.Pod) bool {
		return anEndpointSurvives(etcd, &kubeadmconfig.ExternalEtcd{Endpoints: pod.Flags.List("etcd-servers")})
	}
}
