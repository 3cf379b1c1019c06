package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/certlatch/certlatch/test/lab"
)

const kubeadmFile = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.10}
nodeRegistration: {name: master01, criSocket: "unix:///run/absent.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
`

// measurePreflight times the whole process on the files of kubeadm's defaults: RSA keys, and local etcd.
func measurePreflight(t lab.T) {
	if os.Geteuid() != 0 {
		fmt.Print("preflight is not measured, because kubeadm needs root to write a node's files.\n\n")
		return
	}
	root := t.TempDir()
	config := lab.WriteFile(t, filepath.Join(root, "kubeadm.yaml"), []byte(kubeadmFile))
	for _, phase := range [][2]string{{"certs", "all"}, {"kubeconfig", "all"}, {"control-plane", "all"}, {"etcd", "local"}} {
		args := []string{"--rootfs", root, "init", "phase", phase[0], phase[1], "--config", "/kubeadm.yaml"}
		lab.Command{Path: lab.Program(t, "kubeadm-"+lab.Newest), Args: args}.Run(t).Must(t)
	}

	const runs = 31
	binary := lab.Certlatch(t)
	milliseconds := func(args ...string) float64 {
		start := time.Now()
		lab.Command{Path: binary, Args: args}.Run(t).Must(t)
		return time.Since(start).Seconds() * 1000
	}
	var checking, starting []float64
	for range runs {
		checking = append(checking, milliseconds("preflight", "--offline", "--fail-on=warn", "--root", root, "--config", config))
		starting = append(starting, milliseconds("version"))
	}
	fmt.Printf("preflight --offline takes %.0f ms, and certlatch version %.0f ms: the median of %d interleaved runs.\n\n", quantile(checking, 0.5), quantile(starting, 0.5), runs)
}
