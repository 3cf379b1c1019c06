# The other half of serving-san-dropped: the certificate loses a name that the annotations still list.
package system

deny contains sprintf("the certificate loses %s", [name]) if {
	input.request.name == "k3s-serving"
	some name in ((signed(input.request.oldObject) - signed(input.request.object)) & names(input.request.object))
}

signed(secret) := {name |
	some name in crypto.x509.parse_certificates(secret.data["tls.crt"])[0].DNSNames
}
