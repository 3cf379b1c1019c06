package text

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestOrdinaryValuesAreShownAsTheyAre(t *testing.T) {
	for _, value := range []string{
		"/etc/kubernetes/pki/apiserver-etcd-client.crt", "/opt/Kubernetes/Certificates/EtcdClient.pem", "/opt/PKI/PROD/ETCD/CLUSTER01/ca.pem",
		"/opt/K8sProd01/EtcdPkiV2/node-a.pem", "/srv/my-corp/K8sProd01/EtcdPkiV2/Certs", "/etc/kubernetes/PKI/ETCD/client.pem", "caCertificateValidityPeriod", "featureGates.InPlacePodVerticalScaling", "CSIMigrationPortworxAndMore=true", "RotateKubeletServerCertificate=true", "CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS",
		"a1b2c3d4e5f60718293a4b5c6d7e8f90-1234567890.elb.example.com", "v1.33.13+rke2r2", "[2001:db8::1]:6443",
	} {
		if Show(value) != value || Line(value) != value {
			t.Errorf("%s became %s and %s", value, Show(value), Line(value))
		}
	}
}

func TestRandomBytesAreRedacted(t *testing.T) {
	random, key := rand.NewChaCha8([32]byte{}), make([]byte, 48)
	for range 100_000 {
		_, _ = random.Read(key)
		for _, encoded := range []string{base64.StdEncoding.EncodeToString(key), hex.EncodeToString(key[:32])} {
			if shown := Show("/node-"+encoded) + Line("bad: "+encoded); strings.Contains(shown, encoded[:8]) {
				t.Fatalf("%s was shown", encoded)
			}
		}
	}
}

func TestList(t *testing.T) {
	for want, values := range map[string][]string{
		"": nil, "a": {"a"}, `a and "b c"`: {"a", "b c"}, "1, 2, 3, 4, 5 and 2 more": strings.Split("1234567", ""),
	} {
		if got := List(values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzOutputIsPrintable(f *testing.F) {
	f.Add("a\nb\x1b[31m\u202e\u0085\xff" + strings.Repeat("é", 200))
	f.Fuzz(func(t *testing.T, input string) {
		for _, output := range []string{Show(input), Line(input)} {
			if !utf8.ValidString(output) || strings.ContainsFunc(output, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("%q became %q", input, output)
			}
		}
	})
}
