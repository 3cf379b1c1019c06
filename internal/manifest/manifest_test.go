package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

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
		var contents Contents
		if err := contents.Add(dump); err != nil || len(contents.Servers) != 1 || contents.Servers[0].TLSSANs[0] != fixture.TLSSAN {
			t.Errorf("%s: %v, %+v", format, err, contents.Servers)
		}
		if 500*len(dump) > MaxBytes {
			t.Errorf("%s: 5,000 Nodes would be over the limit", format)
		}
	}
}

func TestAListReadsTheSameItemByItem(t *testing.T) {
	for _, list := range []string{
		string(nodeDumps(2)["yaml"]),
		"kind: List\nitems:\n- a: |\n    - not an item\n\n# comment\n-\n  b: 1\n- c: 2\n",
		"kind: List\nitems:\n- &first {a: 1}\n- *first\n",
	} {
		var got, want any
		converted, err := document{text: []byte(list)}.toJSON()
		if err != nil || json.Unmarshal(converted, &got) != nil || yaml.Unmarshal([]byte(list), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.80q: got %.200s, %v", list, converted, err)
		}
	}
}

func FuzzAdd(f *testing.F) {
	for _, example := range fixture.Must(filepath.Glob("../../examples/*.yaml")) {
		f.Add(fixture.Must(os.ReadFile(example)))
	}
	f.Add([]byte(`[{"kind":"Secret","metadata":{"name":"k3s-serving"},"stringData":{"tls.crt":"a"}}] {"kind":"Node"}`))
	f.Add([]byte("\xff\xfek\x00i\x00n\x00d\x00:\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := ReadText("-", bytes.NewReader(data))
		if err != nil {
			return
		}
		var contents Contents
		if contents.Add(text) == nil && len(contents.Objects) > 3 {
			t.Errorf("%d guarded objects", len(contents.Objects))
		}
	})
}

func BenchmarkNodeDump(b *testing.B) {
	for _, workers := range []int{500, 5000} {
		for format, dump := range nodeDumps(workers) {
			b.Run(fmt.Sprint(format, "/", workers), func(b *testing.B) {
				for b.Loop() {
					if err := new(Contents).Add(dump); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(len(dump))/(1<<20), "MiB")
			})
		}
	}
}
