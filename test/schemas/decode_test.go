// Package schemas decodes our manifests strictly into other projects' API types. It is a module of its own,
// so that the product does not depend on those projects. Run it with make test-schemas.
package schemas

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const project = "../../"

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(project + path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func render(t *testing.T, args ...string) []byte {
	t.Helper()
	helm := exec.Command(project+".tools/bin/helm-4", append([]string{"template", "certlatch", project + "charts/certlatch", "--kubeconfig", os.DevNull}, args...)...)
	helm.Stderr = t.Output()
	manifests, err := helm.Output()
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

// decodeAll returns the documents of one kind, and fails on a field that T does not have.
func decodeAll[T any](manifests []byte, apiVersion, kind string) ([]T, error) {
	var objects []T
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifests)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var meta metav1.TypeMeta
		if err := errors.Join(err, yaml.Unmarshal(document, &meta)); err != nil {
			return nil, err
		}
		if meta.APIVersion != apiVersion || meta.Kind != kind {
			continue
		}
		var object T
		converted, convertErr := yaml.YAMLToJSONStrict(document)
		unknown, err := json.UnmarshalStrict(converted, &object)
		if err := errors.Join(append(unknown, convertErr, err)...); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}
