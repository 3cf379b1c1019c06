package schemas

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	fluxhelm "github.com/fluxcd/helm-controller/api/v2"
	fluxsource "github.com/fluxcd/source-controller/api/v1"
	k3shelm "github.com/k3s-io/helm-controller/pkg/apis/helm.cattle.io/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// requireChartTakes also checks that the example names this version of the chart.
func requireChartTakes(t *testing.T, version string, values []byte) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(file, values, 0o600); err != nil {
		t.Fatal(err)
	}
	rendered := string(render(t, "--values", file))
	if !strings.Contains(rendered, "mode: audit") || !strings.Contains(rendered, "certlatch:"+version+`"`) {
		t.Errorf("want audit mode and version %s in:\n%s", version, rendered)
	}
}

func only[T any](t *testing.T, file, apiVersion, kind string) T {
	t.Helper()
	objects, err := decodeAll[T](readFile(t, "examples/gitops/"+file), apiVersion, kind)
	if err != nil || len(objects) != 1 {
		t.Fatalf("%s: %d of %s, %v", file, len(objects), kind, err)
	}
	return objects[0]
}

func TestFlux(t *testing.T) {
	source := only[fluxsource.OCIRepository](t, "flux.yaml", fluxsource.GroupVersion.String(), fluxsource.OCIRepositoryKind)
	release := only[fluxhelm.HelmRelease](t, "flux.yaml", fluxhelm.GroupVersion.String(), fluxhelm.HelmReleaseKind)
	requireChartTakes(t, source.Spec.Reference.Tag, release.Spec.Values.Raw)
}

func TestK3sHelmChart(t *testing.T) {
	chart := only[k3shelm.HelmChart](t, "k3s-helmchart.yaml", "helm.cattle.io/v1", "HelmChart")
	requireChartTakes(t, chart.Spec.Version, []byte(chart.Spec.ValuesContent))
}

// Argo CD's types would bring all of Kubernetes along, so only what goes to the chart is checked.
func TestArgoCD(t *testing.T) {
	var application struct {
		Spec struct {
			Source struct {
				TargetRevision string
				Helm           struct{ ValuesObject runtime.RawExtension }
			}
		}
	}
	if err := yaml.Unmarshal(readFile(t, "examples/gitops/argocd.yaml"), &application); err != nil {
		t.Fatal(err)
	}
	requireChartTakes(t, application.Spec.Source.TargetRevision, application.Spec.Source.Helm.ValuesObject.Raw)
}
