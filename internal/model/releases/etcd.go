package releases

// etcdMinors gives, for each minor of etcd 3, the minors of Kubernetes for which kubeadm runs it.
var etcdMinors = map[uint]Span{
	5: {Since: 22, Until: 34},
	6: {Since: 34, Until: 37},
	7: {Since: 37},
}

// Etcd returns the minor of etcd 3 that kubeadm runs for a minor of Kubernetes, or zero for one too old to know.
// Beyond Newest it is the least that kubeadm can run.
func Etcd(minor uint) uint {
	for etcd, span := range etcdMinors {
		if span.Has(minor) {
			return etcd
		}
	}
	return 0
}

// KubeadmEtcdFlags returns the flags that kubeadm gives to some minors of etcd and not to others, with their values.
func KubeadmEtcdFlags() map[string]string {
	return map[string]string{
		// Up to 3.5.
		"experimental-initial-corrupt-check":          "true",
		"experimental-watch-progress-notify-interval": "5s",
		// From 3.6.
		"feature-gates":                  "InitialCorruptCheck=true",
		"watch-progress-notify-interval": "5s",
	}
}
