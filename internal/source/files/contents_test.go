package files

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/test/fixture"
)

// nodeDumps returns what kubectl get nodes prints for one server and many workers.
func nodeDumps(workers int) map[string][]byte {
	items := []any{fixture.ControlPlaneNode("master01", 1, "v1.34.3")}
	for n := range workers {
		items = append(items, fixture.WorkerNode(n))
	}
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
	return map[string][]byte{"yaml": fixture.Must(yaml.Marshal(list)), "json": fixture.Must(json.MarshalIndent(list, "", "    "))}
}

func TestOnlyServersAreKept(t *testing.T) {
	for format, dump := range nodeDumps(10) {
		var assembler facts.Assembler
		fixture.Must(Parse(dump)).AddFactsTo(&assembler)
		if servers := assembler.Facts().Servers(); len(servers) != 1 || servers[0].TLSSANs[0] != fixture.TLSSAN {
			t.Errorf("%s: %+v", format, servers)
		}
		if 5*len(dump) > MaxBytes {
			t.Errorf("%s: 50 Nodes would be over the limit", format)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, example := range fixture.Must(filepath.Glob("../../../examples/*.yaml")) {
		f.Add(fixture.Must(os.ReadFile(example)))
	}
	f.Add([]byte(`[{"kind":"Secret","metadata":{"name":"k3s-serving"},"stringData":{"tls.crt":"a"}}] {"kind":"Node"}`))
	f.Add([]byte("\xff\xfek\x00i\x00n\x00d\x00:\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := ReadText("-", bytes.NewReader(data))
		if err != nil {
			return
		}
		if contents, err := Parse(text); err == nil && len(contents.guarded) > 3 {
			t.Errorf("%d guarded objects", len(contents.guarded))
		}
	})
}
