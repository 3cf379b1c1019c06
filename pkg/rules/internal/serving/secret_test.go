package serving

import (
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/fixture"
)

func FuzzSecret(f *testing.F) {
	sound := fixture.Serving(fixture.NewCA("ca"), fixture.Leaf{Names: fixture.Names()})
	f.Add(sound.Data["tls.crt"], sound.Data["tls.key"], "*.a")
	f.Add([]byte("-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n"), []byte{}, "https://a b")
	healthy, env := Summarize(sound, "deploy"), rule.Env{Now: time.Now()}
	f.Fuzz(func(t *testing.T, cert, key []byte, name string) {
		secret := Summarize(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{NamePrefix: name}},
			Data:       map[string][]byte{"tls.crt": cert, "tls.key": key},
		}, "deploy")
		if recordable(name) != libraryPattern.MatchString(name) {
			t.Errorf("recordable(%q) is %t", name, recordable(name))
		}
		for _, r := range Rules() {
			if r.State != nil {
				r.State(secret, env)
			}
			if r.Change != nil {
				r.Change(healthy, secret, env)
				r.Change(secret, healthy, env)
			}
		}
	})
}

// libraryPattern states the library's rule for a name a second way.
var libraryPattern = regexp.MustCompile(`^(?:[*][.])?[[:alnum:]:](?:[[:word:].:-]*[[:alnum:]:])?$`)
