# What an operator might write in place of certlatch: one check for each object, with the facts built in.
# It keeps no history, and without certificates.rego it parses no certificate.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {
		"uid": input.request.uid,
		"allowed": count(deny) == 0,
		"status": {"message": concat("; ", deny)},
	},
}

deny contains sprintf("%s is one node's own file", [path]) if {
	input.request.name == "kubeadm-config"
	proposed := yaml.unmarshal(input.request.object.data.ClusterConfiguration).etcd.external
	stored := yaml.unmarshal(input.request.oldObject.data.ClusterConfiguration).etcd.external
	some field in ["caFile", "certFile", "keyFile"]
	path := proposed[field]
	path != stored[field]
	regex.match(`/(node|member|admin)-[^/]+$`, path)
	not regex.match(`/node-master01(-key)?\.pem$`, path)
}

deny contains sprintf("%s is dropped", [name]) if {
	input.request.name == "k3s-serving"
	some name in (names(input.request.oldObject) - names(input.request.object))
}

names(secret) := {name |
	some key, name in secret.metadata.annotations
	startswith(key, "listener.cattle.io/cn-")
}
