package releases

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// The hazards of single steps. Each has upstream's own word, which is named beside it.

// CgroupV1Fails is the first minor whose kubelet does not start on cgroup v1, unless failCgroupV1 is false.
// Source: "About cgroup v2" in the Kubernetes documentation.
const CgroupV1Fails = 35

// SafeEtcd35 is the first etcd 3.5 that prepares its list of members for 3.6. After an earlier one, removed members can return.
// Source: etcd's blog post "Avoiding Zombie Cluster Members When Upgrading to etcd v3.6".
var SafeEtcd35 = version.MustParseGeneric("3.5.26")

// IsHazardousEtcd reports whether an etcd of this version should not go straight to 3.6.
func IsHazardousEtcd(etcd *version.Version) bool {
	return etcd.Major() == 3 && etcd.Minor() == 5 && etcd.LessThan(SafeEtcd35)
}

// firstWithSafeEtcd is the first patch of k3s and RKE2 whose embedded etcd is SafeEtcd35 or newer. Source: their release notes.
var firstWithSafeEtcd = map[uint]string{32: "v1.32.11", 33: "v1.33.7"}

// EmbedsHazardousEtcd reports whether a k3s or RKE2 server of this version is known to run an etcd from before SafeEtcd35.
func EmbedsHazardousEtcd(server string) bool {
	running, err := version.ParseSemantic(server)
	if err != nil {
		return false
	}
	first, isListed := firstWithSafeEtcd[running.Minor()]
	if !isListed {
		return running.Minor() >= Oldest && running.Minor() < 32
	}
	safe := version.MustParseSemantic(first)
	// It came with the third build of that patch.
	isEarlyBuild := slices.Contains([]string{"k3s1", "k3s2", "rke2r1", "rke2r2"}, running.BuildMetadata())
	return running.Patch() < safe.Patch() || running.Patch() == safe.Patch() && isEarlyBuild
}

// firstNeedingKubeletBinding is the first patch of kubeadm that signs apiserver-kubelet-client without a group, so that it needs
// the binding kubeadm:apiserver-kubelet-client. Source: kubernetes/kubernetes#138957, and Cluster API's troubleshooting guide.
var firstNeedingKubeletBinding = map[uint]uint{33: 12, 34: 8, 35: 5, 36: 1}

// NeedsKubeletBinding reports whether a node that joins with the kubeadm of this release needs that binding.
func NeedsKubeletBinding(release *version.Version) bool {
	first, isListed := firstNeedingKubeletBinding[release.Minor()]
	return release.Minor() > 36 || isListed && release.Patch() >= first
}

// KubeletSkew returns how many minors a kubelet may be behind the API servers of a release.
// Source: "Version Skew Policy", and for kubeadm's stricter limit its upgrade policy.
func KubeletSkew(apiServer uint, withKubeadm bool) uint {
	switch {
	case withKubeadm && apiServer < 29:
		return 1
	case apiServer < 28:
		return 2
	}
	return 3
}
