package schemas

import (
	"bytes"
	"testing"

	certmanager "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
)

func TestAnIssuerOfOnesOwn(t *testing.T) {
	certificates, err := decodeAll[certmanager.Certificate](render(t, "--set=tls.issuerRef.name=company,tls.issuerRef.kind=ClusterIssuer"), "cert-manager.io/v1", "Certificate")
	if err != nil || len(certificates) != 1 || certificates[0].Spec.IssuerRef.Kind != certmanager.ClusterIssuerKind {
		t.Errorf("got %+v, %v", certificates, err)
	}
}

func TestCertManagerTakesOurManifests(t *testing.T) {
	for name, manifests := range map[string][]byte{
		"by hand":   readFile(t, "certs/cert-manager.yaml"),
		"the chart": render(t, "--set=tls.mode=certManager"),
	} {
		t.Run(name, func(t *testing.T) {
			issuers, err := decodeAll[certmanager.Issuer](manifests, "cert-manager.io/v1", "Issuer")
			if err != nil || len(issuers) != 2 || issuers[0].Spec.SelfSigned == nil || issuers[1].Spec.CA == nil {
				t.Fatalf("want a self-signed issuer and a CA, got %+v, %v", issuers, err)
			}
			certificates, err := decodeAll[certmanager.Certificate](manifests, "cert-manager.io/v1", "Certificate")
			if err != nil || len(certificates) != 2 {
				t.Fatalf("want a CA and a leaf, got %+v, %v", certificates, err)
			}

			// The types take any string, so the values are compared with cert-manager's constants.
			ca, leaf := certificates[0].Spec, certificates[1].Spec
			if ca.PrivateKey.Algorithm != certmanager.ECDSAKeyAlgorithm || ca.PrivateKey.RotationPolicy != certmanager.RotationPolicyNever ||
				ca.IssuerRef.Name != issuers[0].Name || ca.SecretName != issuers[1].Spec.CA.SecretName {
				t.Errorf("the CA: %+v", ca)
			}
			if leaf.PrivateKey.Algorithm != certmanager.ECDSAKeyAlgorithm || leaf.PrivateKey.RotationPolicy != certmanager.RotationPolicyAlways ||
				leaf.IssuerRef.Name != issuers[1].Name || leaf.Usages[0] != certmanager.UsageDigitalSignature || leaf.Usages[1] != certmanager.UsageServerAuth {
				t.Errorf("the leaf: %+v", leaf)
			}

			misspelt := bytes.ReplaceAll(manifests, []byte("dnsNames"), []byte("dnsnames"))
			if _, err := decodeAll[certmanager.Certificate](misspelt, "cert-manager.io/v1", "Certificate"); err == nil {
				t.Error("a misspelt field was accepted")
			}
		})
	}
}
