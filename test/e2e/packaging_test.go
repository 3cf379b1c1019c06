package e2e

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/certlatch/certlatch/test/fixture"
	"github.com/certlatch/certlatch/test/lab"
)

func runIn(t *testing.T, dir, program string, args ...string) lab.Result {
	t.Helper()
	return lab.Command{Path: program, Args: args, Dir: dir, Limit: 15 * time.Minute}.Run(t).Must(t)
}

const homepage = "https://git.example.com/certlatch"

// requireTheImage holds the Dockerfile's image and the released one to the same description.
// config is the image's configuration as JSON, and root its unpacked files.
func requireTheImage(t *testing.T, config, root string) {
	t.Helper()
	type settings struct {
		User            string
		Entrypoint, Cmd []string
		ExposedPorts    map[string]struct{}
		Labels          map[string]string
	}
	want := settings{
		User: "65532:65532", Entrypoint: []string{"/certlatch"}, ExposedPorts: map[string]struct{}{"9443/tcp": {}},
		Labels: map[string]string{
			"org.opencontainers.image.title": "certlatch", "org.opencontainers.image.licenses": "Apache-2.0", "org.opencontainers.image.source": homepage,
		},
	}
	var image struct{ Config settings }
	lab.Check(t, json.Unmarshal([]byte(config), &image))
	delete(image.Config.Labels, "io.buildah.version")
	if !reflect.DeepEqual(image.Config, want) {
		t.Errorf("the image has %+v\nwant %+v", image.Config, want)
	}
	if files := runIn(t, root, "sh", "-c", `find . -type f -printf '%m %P\n' | sort`).Stdout; files != "644 LICENSE\n755 certlatch\n" {
		t.Errorf("the image has these files:\n%s", files)
	}
}

func TestAFreshCloneBuilds(t *testing.T) {
	mostlyComputes(t)
	clone := t.TempDir()
	runIn(t, clone, installed(t, "git", "git"), "-c", "safe.directory=*", "clone", "--quiet", "file://"+lab.InProject(), ".")
	runIn(t, clone, "make", "build")
	runIn(t, clone, "./bin/certlatch", "check", "examples/kubeadm-config.yaml", "--cluster", "examples/cluster.yaml").Expect(t, 0, "1 judged, 0 skipped")
}

// Nothing is pulled: the builder is an empty image with busybox, into which this machine's Go is mounted.
func TestImage(t *testing.T) {
	mostlyComputes(t)
	needRoot(t, "buildah")
	storage := t.TempDir()
	t.Cleanup(func() { runIn(t, "/", "chmod", "-R", "u+w", storage) })
	global := []string{"--storage-driver=vfs", "--root=" + storage + "/root", "--runroot=" + storage + "/run"}
	buildah := func(args ...string) string {
		return strings.TrimSpace(runIn(t, storage, installed(t, "buildah", "buildah"), append(global, args...)...).Stdout)
	}

	goEnv := strings.Fields(runIn(t, storage, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE").Stdout)
	builder := buildah("from", "scratch")
	buildah("copy", builder, installed(t, "busybox", "busybox-static"), "/bin/sh")
	buildah("copy", builder, t.TempDir(), "/tmp/")
	buildah("config", "--env=PATH=/go/bin", "--env=GOROOT=/go", "--env=GOMODCACHE=/modules", "--env=GOCACHE=/cache", "--env=GOPROXY=off", builder)
	buildah("commit", "--quiet", builder, "local-go")

	runIn(t, lab.InProject(), "make", "image", "VERSION=9.8.7", "HOMEPAGE="+homepage, "BUILDER=buildah "+strings.Join(global, " "),
		"IMAGE_FLAGS=--isolation=chroot --pull-never --build-arg GO_IMAGE=local-go -v "+goEnv[0]+":/go:ro -v "+goEnv[1]+":/modules -v "+goEnv[2]+":/cache")

	container := buildah("from", "--pull-never", "certlatch:9.8.7")
	root := buildah("mount", container)
	requireTheImage(t, buildah("inspect", `--format={{printf "%s" .Config}}`, container), root)

	s, args := lab.ServeArgs(t, root+"/tls", "/tls", fixture.Leaf{})
	inImage := func(args ...string) lab.Command {
		return lab.Command{Path: "buildah", Args: append(append(global, "run", "--isolation=chroot", container, "/certlatch"), args...)}
	}
	inImage("version").Run(t).Expect(t, 0, "certlatch 9.8.7")
	s.Process = lab.Command{Path: "/certlatch", Args: args, Dir: "/", Chroot: root, User: 65532, Env: []string{"KUBECONFIG=", "HOME=/", "KUBERNETES_SERVICE_HOST="}}.Start(t)
	s.AwaitReadiness(t, "ok")
	if s.Review(t, badEdit).Allowed {
		t.Error("the image allowed the bad edit")
	}
}
