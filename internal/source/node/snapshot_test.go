package node

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestLinksStayUnderTheRoot(t *testing.T) {
	root, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	for _, err := range []error{
		os.WriteFile(outside, []byte("outside"), 0o600), os.WriteFile(root+"/inside", []byte("inside"), 0o600),
		os.Symlink("/inside", root+"/absolute"), os.Symlink("../../inside", root+"/climbing"),
		os.Symlink(outside, root+"/escaping"), os.Symlink("loop", root+"/loop"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string]string{"/absolute": "inside", "/climbing": "inside", "/escaping": "which is missing", "/loop": "loop of", "/inside/a": "is missing"} {
		data, err := Root{Dir: root}.read(file)
		if err != nil {
			data = []byte(err.Error())
		}
		if !strings.Contains(string(data), want) {
			t.Errorf("%s: got %s, want %s", file, data, want)
		}
	}
}

func FuzzNodeFiles(f *testing.F) {
	f.Add([]byte("spec: {containers: [{command: [etcd, --name, a, --client-cert-auth]}]}"))
	f.Add(fixture.NewCA("etcd-ca").CertPEM)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range []string{node.ManifestDir + "kube-apiserver.yaml", node.KubeletKubeconfig, "/etc/ssl/etcd/ssl/ca.pem"} {
			path := filepath.Join(root, file)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, data, 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		if err := Read(t.Context(), fixture.Must(node.NewSnapshot(fixture.Kubespray("a"))), Options{Root: Root{Dir: root}, Offline: true}); err != nil {
			t.Errorf("a file stopped the checks: %v", err)
		}
	})
}

func TestVolumesAndTheVersionsOfInputFilesAreRead(t *testing.T) {
	root := t.TempDir()
	const schedulers = "\ufeff# Ours\r\napiVersion: kubescheduler.config.k8s.io/v1beta3\r\n"
	if os.Mkdir(root+"/srv", 0o700) != nil || os.WriteFile(root+"/srv/s.yaml", []byte(schedulers), 0o600) != nil {
		t.Fatal("cannot write under", root)
	}
	snapshot := fixture.Must(node.NewSnapshot(fixture.Kubespray("a") + `scheduler:
  extraArgs: {config: /srv/s.yaml}
  extraVolumes:
  - {name: a, hostPath: /srv, mountPath: /srv, pathType: Directory}
  - {name: b, hostPath: /srv/s.yaml, mountPath: /b, pathType: File}
  - {name: c, hostPath: /gone, mountPath: /c, pathType: File}`))
	if err := Read(t.Context(), snapshot, Options{Root: Root{Dir: root}, Offline: true}); err != nil {
		t.Fatal(err)
	}
	want := map[string]node.PathKind{"/srv": node.PathDirectory, "/srv/s.yaml": node.PathFile, "/gone": node.PathMissing}
	if !maps.Equal(snapshot.HostPaths, want) || snapshot.Files["/srv/s.yaml"].APIVersion != "kubescheduler.config.k8s.io/v1beta3" {
		t.Errorf("got %v and %+v", snapshot.HostPaths, snapshot.Files["/srv/s.yaml"])
	}
}
