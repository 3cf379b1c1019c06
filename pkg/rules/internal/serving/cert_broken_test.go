package serving_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestCertBroken(t *testing.T) {
	expired := expiringIn(-fixture.Day)
	validIn := func(wait time.Duration) *corev1.Secret {
		return fixture.Serving(ca, fixture.Leaf{Names: fixture.Names(), NotBefore: time.Now().Add(wait)})
	}
	pkcs8 := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: fixture.Must(x509.MarshalPKCS8PrivateKey(key))})
	testRule(t, "serving-cert-broken", []write{
		{name: "sound", stored: signed(), proposed: signed()},
		{name: "a key in another format", proposed: withData(signed(), "tls.key", pkcs8)},
		{name: "no certificate", proposed: withData(signed(), "tls.crt", ca.KeyPEM), want: rule.Deny, says: "data.tls.crt"},
		{name: "no key", proposed: withData(signed(), "tls.key", nil), want: rule.Deny, says: "PEM private key"},
		{name: "another key", proposed: withData(signed(), "tls.key", ca.KeyPEM), want: rule.Deny, says: "does not match"},
		{name: "expired over valid", stored: signed(), proposed: expired, want: rule.Deny, says: "expired on"},
		{name: "from a clock that is days ahead", stored: signed(), proposed: validIn(3 * fixture.Day), want: rule.Deny, says: "replaces a valid certificate with one that is not valid before"},
		{name: "from such a clock, once stored", proposed: validIn(3 * fixture.Day), want: rule.Warn, says: "not valid before"},
		{name: "from a clock that is minutes ahead", stored: signed(), proposed: validIn(9 * time.Minute)},
		{name: "ahead over expired", stored: expired, proposed: validIn(time.Hour), want: rule.Warn, says: "Check the clock"},
		{name: "valid over ahead", stored: validIn(time.Hour), proposed: signed()},
		{name: "expired over expired", stored: expiringIn(-2 * fixture.Day), proposed: expired},
		{name: "expired, created from a cache", proposed: expired},
	})
}

func TestAnAlgorithmThatGoDoesNotKnowIsNotChecked(t *testing.T) {
	// The last number of the identifier for elliptic keys is changed.
	novel := func(kind string, der []byte) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: bytes.ReplaceAll(der, []byte("\x2a\x86\x48\xce\x3d\x02\x01"), []byte("\x2a\x86\x48\xce\x3d\x02\x63"))})
	}
	secret := withData(signed(), "tls.crt", novel("CERTIFICATE", ca.Issue(fixture.Leaf{Names: fixture.Names(), Key: key}).Cert.Raw))
	secret.Data["tls.key"] = novel("PRIVATE KEY", fixture.Must(x509.MarshalPKCS8PrivateKey(key)))
	state := rules.ClusterState{Facts: fixture.Facts("master01"), Objects: []*rules.Object{rules.FromSecret(secret)}}
	if got := rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now()); len(got.Results) > 0 || !strings.Contains(fmt.Sprint(got.NotChecked), "algorithm") {
		t.Errorf("got %v, and not checked: %v", got.Results.Worded(), got.NotChecked)
	}
}
