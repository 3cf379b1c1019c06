package kubeadmconfig

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/model/releases"
)

// The static pods, as their manifests are called.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Etcd              = "etcd"
)

// The other programs whose flags are judged. None has a section in the configuration.
const (
	Kubelet   = "kubelet"
	KubeProxy = "kube-proxy"
	RKE2      = "rke2"
)

// Component is one static pod as kubeadm will write it.
type Component struct {
	// Field is its section of the configuration.
	Name, Field string
	Args        Args
	// EnvNames are the names in its extraEnvs. Their values may be secret, and are not kept.
	EnvNames []string
	// ImageRepository is the one from which kubeadm takes its image, such as registry.k8s.io.
	ImageRepository string
	config          *Config
}

// Mounts are all the mounts of one pod.
type Mounts []Mount

// Mount is a directory or file of the node inside a pod.
type Mount struct {
	Name, HostPath, MountPath string
}

// kubeadm mounts each of these that exists on the node. Newer releases mount two subdirectories in place of /etc/pki.
var trustStores = namedAfterTheirPaths(
	"/etc/ssl/certs", "/etc/pki", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
	"/etc/ca-certificates", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
)

func namedAfterTheirPaths(dirs ...string) (mounts []Mount) {
	for _, dir := range dirs {
		mounts = append(mounts, mountedAtItsPath(strings.ReplaceAll(dir[1:], "/", "-"), dir))
	}
	return mounts
}

// Components returns the pods, with etcd only where it is local.
func (c *Config) Components() []Component {
	names := []string{APIServer, ControllerManager, Scheduler}
	if c.External == nil {
		names = append(names, Etcd)
	}
	components := make([]Component, len(names))
	for i, name := range names {
		section := Sections[name]
		components[i] = Component{
			Name: name, Field: section, Args: *c.ArgsOf(name),
			EnvNames: c.envNames[section], ImageRepository: c.imageRepositoryOf(section), config: c,
		}
	}
	return components
}

// imageRepositoryOf prefers a section's own imageRepository, which only etcd.local can have.
func (c *Config) imageRepositoryOf(section string) string {
	for _, field := range []string{section + ".imageRepository", "imageRepository"} {
		for _, repository := range c.ImageRepositories {
			if repository.Field == field {
				return repository.Value
			}
		}
	}
	return defaults["imageRepository"]
}

// Mounts returns kubeadm's own, and the extra volumes, each of which replaces one of the same name.
func (c Component) Mounts() Mounts {
	config, certs := c.config, []Mount{mountedAtItsPath("k8s-certs", c.config.CertificatesDir)}
	var own []Mount
	switch c.Name {
	case APIServer:
		own = slices.Concat(certs, trustStores, config.externalEtcdMounts())
	case ControllerManager:
		own = slices.Concat(certs, trustStores, []Mount{mountedAtItsPath("kubeconfig", "/etc/kubernetes/controller-manager.conf")})
		if releases.FlexVolumeMount.Has(config.Minor()) {
			dir := c.Args.setting("flex-volume-plugin-dir", Setting{Value: "/usr/libexec/kubernetes/kubelet-plugins/volume/exec"})
			own = append(own, mountedAtItsPath("flexvolume-dir", dir.Value))
		}
	case Scheduler:
		own = []Mount{mountedAtItsPath("kubeconfig", "/etc/kubernetes/scheduler.conf")}
	case Etcd:
		own = []Mount{
			mountedAtItsPath("etcd-data", config.LocalEtcdDataDir),
			mountedAtItsPath("etcd-certs", path.Join(config.CertificatesDir, "etcd")),
		}
	}
	var extra []Mount
	for _, volume := range c.ExtraVolumes() {
		extra = append(extra, volume.Mount)
	}
	return append(slices.DeleteFunc(own, func(mount Mount) bool {
		return slices.ContainsFunc(extra, func(other Mount) bool { return other.Name == mount.Name })
	}), extra...)
}

func mountedAtItsPath(name, dir string) Mount { return Mount{name, path.Clean(dir), path.Clean(dir)} }

func (c *Config) externalEtcdMounts() []Mount {
	if c.External == nil {
		return nil
	}
	var mounts []Mount
	for i, file := range c.KubeadmClient().Files() {
		if file.Value != "" {
			mounts = append(mounts, mountedAtItsPath(fmt.Sprint("etcd-certs#", i), path.Dir(file.Value)))
		}
	}
	return mounts
}

// InputFiles returns the arguments that name a file which the component reads when it starts.
func (c Component) InputFiles() Args {
	var files Args
	for _, arg := range c.Args {
		if namesInputFile(arg.Name) && path.IsAbs(arg.Value) && !strings.HasPrefix(arg.Value, "/dev/") {
			files = append(files, arg)
		}
	}
	return files
}

func namesInputFile(flag string) bool {
	endings := []string{"-file", "-cafile", "-certfile", "-keyfile", "config", "-certificate", "-client-key", "-authority"}
	for _, ending := range endings {
		if strings.HasSuffix(flag, ending) {
			return flag != "log-file"
		}
	}
	return false
}

// IsWithin reports whether a path is a directory, or lies below it.
func IsWithin(file, directory string) bool {
	return strings.HasPrefix(path.Clean(file)+"/", strings.TrimSuffix(path.Clean(directory), "/")+"/")
}

// OnHost returns where the node has a file that the pod sees, and false if no mount covers it.
func (m Mounts) OnHost(file string) (string, bool) {
	var onHost, deepest string
	for _, mount := range m {
		if IsWithin(file, mount.MountPath) && len(mount.MountPath) >= len(deepest) {
			rest := strings.TrimPrefix(path.Clean(file), path.Clean(mount.MountPath))
			onHost, deepest = path.Join(mount.HostPath, rest), mount.MountPath
		}
	}
	return onHost, deepest != ""
}

// MountedFiles returns where each node must have the input files that the arguments name, except for etcd's.
func (c *Config) MountedFiles() []Setting {
	var files []Setting
	etcdFiles := c.Files()
	for _, component := range c.Components() {
		for _, arg := range component.InputFiles() {
			onHost, mounted := component.Mounts().OnHost(arg.Value)
			if mounted && !slices.ContainsFunc(etcdFiles, func(file Setting) bool { return file.Value == arg.Value }) {
				files = append(files, Setting{Field: arg.Field, Value: onHost})
			}
		}
	}
	return files
}

// VersionedFiles returns the MountedFiles whose own apiVersion a release can remove.
func (c *Config) VersionedFiles() []Setting {
	return slices.DeleteFunc(c.MountedFiles(), func(file Setting) bool {
		return file.Field != "scheduler.extraArgs.config" && file.Field != "apiServer.extraArgs.audit-policy-file"
	})
}
