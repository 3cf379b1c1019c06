package placeholder

import "testing"

func TestValues(t *testing.T) {
	for _, value := range []string{
		"v{{ release }}", "{% if a %}b{% endif %}", "${VIP}:6443", "$VIP", "$(VIP)", "%{ if a }", "<%= @vip %>", "{vip}:6443", "@VIP@:6443",
		"__VIP__", "%VIP%", "<load balancer>:6443", "ENC[AES256_GCM,data:abc]", "LOAD_BALANCER_DNS:LOAD_BALANCER_PORT", "https://ETCD_0_IP:2379",
	} {
		if !In(value) {
			t.Errorf("%q is a placeholder", value)
		}
	}
	for _, value := range []string{
		"", "API.example.com", "https://lb:6443", "[2001:db8::1]:6443", "*.example.com", "^admin$", "admin@example.com", "memory.available<5%",
		"/opt/ETCD_PKI/node-master03.pem", "https://example.com/%C3%A9", "A=true,B=false", "RSA-2048",
	} {
		if In(value) {
			t.Errorf("%q is no placeholder", value)
		}
	}
}

func TestACommentMakesNoTemplate(t *testing.T) {
	if InText([]byte("# see {{ docs }}\na: b # or $B\nc: HTTP_PROXY\n")) || !InText([]byte("# a\nb: c#${D}\n")) {
		t.Error("only the second text is a template")
	}
}
