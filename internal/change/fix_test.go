package change

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/scan"
	"github.com/certlatch/certlatch/internal/source/cluster"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

var good, bad = fixture.Kubespray("master01"), fixture.Kubespray("master03")

// memory holds kubeadm-config, and fails in the ways that a test asks for.
type memory struct {
	stored *corev1.ConfigMap
	// refusal comes in place of a write, lostReply after one, and unreachable in place of a read.
	refusal, lostReply, unreachable error
	alter                           func(*cluster.Survey)
}

func (m *memory) Patch(_ context.Context, _ rules.Ref, patch []byte) error {
	if m.refusal != nil {
		return m.refusal
	}
	patched, err := fixture.Must(jsonpatch.DecodePatch(patch)).Apply(fixture.JSON(m.stored))
	if err != nil {
		return err
	}
	return errors.Join(json.Unmarshal(patched, m.stored), m.lostReply)
}

func (m *memory) Get(context.Context, rules.Ref) (*corev1.ConfigMap, error) {
	return m.stored, m.unreachable
}

func (m *memory) scan() (*scan.Scan, error) {
	survey := &cluster.Survey{KubeadmConfig: m.stored.DeepCopy(), Installation: cluster.Installation{State: cluster.WebhookAbsent}}
	survey.Facts, survey.Objects = fixture.Facts("master01", "master02", "master03"), []*rules.Object{rules.FromConfigMap(m.stored)}
	if m.alter != nil {
		m.alter(survey)
	}
	return scan.Assess(survey, scan.Options{}, survey.Objects[0].Written.Add(time.Minute))
}

func (m *memory) text() string { return m.stored.Data["ClusterConfiguration"] }

// fix returns what was printed, with the error, and the undo files' contents.
func (m *memory) fix(t *testing.T, text string, apply bool) (printed string, undo []string) {
	t.Helper()
	m.stored = fixture.WrittenBy("kubeadm", fixture.KubeadmConfig(text))
	m.stored.ResourceVersion = "7"
	dir, out := t.TempDir(), &strings.Builder{}
	left, err := Fix{Scan: m.scan, Store: m, Out: out, Apply: apply, UndoDir: dir, Timeout: time.Minute}.Run(t.Context())
	fmt.Fprintf(out, "=> %q, %v\n", left, err)
	for _, file := range fixture.Must(os.ReadDir(dir)) {
		undo = append(undo, string(fixture.Must(os.ReadFile(dir+"/"+file.Name()))))
	}
	return regexp.MustCompile(`\S*certlatch-undo\S*json`).ReplaceAllString(out.String(), "UNDO.json"), undo
}

func TestARepairAndItsUndo(t *testing.T) {
	m := &memory{}
	printed, undo := m.fix(t, bad, false)
	fixture.ExpectGolden(t, "diff", printed)
	if m.text() != bad || len(undo) > 0 {
		t.Error("it wrote without --apply")
	}

	printed, undo = m.fix(t, bad, true)
	fixture.ExpectGolden(t, "apply", printed)
	repaired := m.text()
	if err := m.Patch(t.Context(), rules.Ref{}, []byte(undo[0])); err != nil || repaired != good || m.text() != bad {
		t.Errorf("%v; repaired:\n%s\nundone:\n%s", err, repaired, m.text())
	}
}

func TestTheUndoFileGoesOnlyIfNothingWasStored(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "", nil)
	for name, test := range map[string]struct {
		m     memory
		says  string
		files int
	}{
		"refused":                          {memory{refusal: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}, "forbidden", 0},
		"edited meanwhile":                 {memory{refusal: conflict}, "was edited after it was read", 0},
		"the reply is lost":                {memory{lostReply: io.EOF}, "Repaired kubeadm-config. To undo it", 1},
		"a second try meets its own write": {memory{lostReply: conflict}, "Repaired kubeadm-config", 1},
		"the server is gone afterwards":    {memory{lostReply: io.EOF, unreachable: io.EOF}, "may or may not have been stored", 1},
		"a timeout, with the write queued": {memory{refusal: apierrors.NewTimeoutError("", 0)}, "To undo it", 1},
	} {
		if printed, undo := test.m.fix(t, bad, true); !strings.Contains(printed, test.says) || len(undo) != test.files {
			t.Errorf("%s: %d files:\n%s", name, len(undo), printed)
		}
	}
}

func TestNothingIsWrittenThatRestsOnWhatCouldNotBeRead(t *testing.T) {
	for says, alter := range map[string]func(*cluster.Survey){
		"the installed policy could not be read": func(s *cluster.Survey) { s.Installation.State = cluster.WebhookUnknown },
		"give it with --policy": func(s *cluster.Survey) {
			s.Installation = cluster.Installation{State: cluster.WebhookRegistered, PolicyFault: errors.New("unknown field")}
		},
		"the Nodes could not be read": func(s *cluster.Survey) { s.Facts = fixture.Missing(fixture.Facts(), facts.Nodes) },
		"without cluster-info":        func(s *cluster.Survey) { s.Facts = fixture.Missing(s.Facts, facts.DiscoveryInfo) },
	} {
		m := &memory{alter: alter}
		if printed, undo := m.fix(t, bad, true); !strings.Contains(printed, says) || m.text() != bad || len(undo) > 0 {
			t.Errorf("want %q:\n%s", says, printed)
		}
	}
}

func TestNoKeyReachesAnUndoFile(t *testing.T) {
	key := fixture.Must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader))
	with := func(value string) string {
		return strings.Replace(bad, "v1beta3", "v1beta4", 1) + "apiServer: {extraEnvs: [{name: A, value: '" + value + "'}]}\n"
	}
	for _, der := range [][]byte{fixture.Must(x509.MarshalECPrivateKey(key)), fixture.Must(x509.MarshalPKCS8PrivateKey(key)), fixture.Must(key.Bytes())} {
		for _, value := range []string{base64.StdEncoding.EncodeToString(der), base64.RawURLEncoding.EncodeToString(der), "a password of plain words, which nothing gives away by its looks", fmt.Sprintf("%x", der)} {
			if printed, undo := new(memory).fix(t, with(value), true); len(undo) > 0 || !strings.Contains(printed, "There is no undo file") || strings.Contains(printed, value[20:40]) {
				t.Errorf("%d files:\n%s", len(undo), printed)
			}
		}
	}
	if _, undo := new(memory).fix(t, bad+"imageRepository: etcd@sha256:"+strings.Repeat("3f", 32), true); len(undo) != 1 {
		t.Error("an image digest was taken for a key")
	}
}

func TestARunningLoopIsNotNothingToRepair(t *testing.T) {
	ca, loop := fixture.NewCA("ca"), rules.Observation{Length: 3 * time.Second}
	for i := range 8 {
		loop.Sightings = append(loop.Sightings, rules.Sighting{Object: rules.FromSecret(fixture.Serving(ca, fixture.Leaf{Names: fixture.Names()})), After: time.Duration(i) * 400 * time.Millisecond})
	}
	m := &memory{alter: func(s *cluster.Survey) { s.Observations = []rules.Observation{loop} }}
	if printed, _ := m.fix(t, good, true); strings.Contains(printed, "Nothing to repair") || !strings.Contains(printed, "serving-loop-running") || !strings.Contains(printed, `=> "deny"`) {
		t.Error(printed)
	}
}
