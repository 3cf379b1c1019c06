package kubeadmconfig

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/test/fixture"
)

// agrees reports whether the shortcut took the text, and fails if the general parser then reads it otherwise.
func agrees(t *testing.T, text string) bool {
	t.Helper()
	plain := parsePlain(text)
	if plain == nil {
		return false
	}
	var config Config
	general, err := config.firstDocument(text)
	if err != nil || len(config.Ignored) > 0 || !reflect.DeepEqual(general, map[any]any(plain)) {
		t.Fatalf("%q:\nshortcut %#v\ngeneral  %#v, %v, %v", text, plain, general, err, config.Ignored)
	}
	return true
}

func TestTheShortcutTakesWhatKubeadmWrites(t *testing.T) {
	for _, sample := range fixture.Must(filepath.Glob("testdata/*.yaml")) {
		if !agrees(t, string(fixture.Must(os.ReadFile(sample)))) {
			t.Errorf("%s took the slow path", sample)
		}
	}
}

// Random lines reach odd nestings far sooner than random bytes do.
func TestTheShortcutAgreesOnRandomLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	taken := 0
	for range 300_000 {
		text := "root:\n"
		for range 1 + random.IntN(4) {
			key := pick("a", "b", "c", "d", "e", "No", "<<", "1.2.3")
			value := pick("x", "x", "x", "/p", "a:b", "a#b", "a #b", "true", "Off", "{}", "[]", `"1"`, `"a: b"`, "''", "1", "0x1f", "1e3", "1h", "10.0.0.1", "2001-12-14", "~", "*a", "|", "x:", "")
			text += strings.Repeat(" ", random.IntN(5)) + pick(key+":", key+": "+value, key+": "+value, "- "+value, "- "+key+": "+value, "- "+key+":", value) + "\n"
		}
		if agrees(t, text) {
			taken++
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d texts took the shortcut", taken)
	}
}

func FuzzPlainAgreesWithYAML(f *testing.F) {
	f.Add(base)
	f.Add("a:\n- name: b\n  value: \"1\"\n  c:\n    - 1h\nd: {}\ne:\nf: true\n")
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text) })
}
