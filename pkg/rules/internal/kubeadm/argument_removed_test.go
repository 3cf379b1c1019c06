package kubeadm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// onRelease returns a configuration as the kubeadm of a version such as 1.34.3 stores it.
func onRelease(version string) string {
	minor, _ := kubeadmconfig.Minor(version)
	return "apiVersion: kubeadm.k8s.io/" + releases.StoredAPIVersion(minor) + "\nkubernetesVersion: v" + version + "\n"
}

// withArgs adds arguments, each as name=value, to a section such as apiServer or etcd.
func withArgs(version, section string, args ...string) string {
	head := onRelease(version)
	format, brackets := "%q: %q", "{%s}"
	if strings.Contains(head, "v1beta4") {
		format, brackets = "{name: %q, value: %q}", "[%s]"
	}
	var items []string
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		items = append(items, fmt.Sprintf(format, name, value))
	}
	body := "{extraArgs: " + fmt.Sprintf(brackets, strings.Join(items, ", ")) + "}"
	if section == "etcd" {
		body = "{local: " + body + "}"
	}
	return head + section + ": " + body + "\n"
}

func TestArgumentRemoved(t *testing.T) {
	const cloudGates = "DisableCloudProviders=false,DisableKubeletCloudCredentialProviders=false"
	tagged := func(config, tag string) string { return replace(config, "local: {", "local: {imageTag: "+tag+", ") }
	gates := func(version, list string) string { return withArgs(version, "apiServer", "feature-gates="+list) }
	testRule(t, "argument-removed", []edit{
		{name: "a flag", proposed: withArgs("1.34.3", "apiServer", "cloud-provider=external"), want: rule.Deny,
			says: "removed in 1.33"},
		{name: "spelt with an underscore", proposed: withArgs("1.33.0", "apiServer", "cloud_provider=external"), want: rule.Deny},
		{name: "while it is only hidden", proposed: withArgs("1.32.9", "apiServer", "cloud-provider=external")},
		{name: "in the component that keeps it", proposed: withArgs("1.34.3", "controllerManager", "cloud-provider=external")},
		{name: "in a release that was not run", proposed: withArgs("1.27.0", "controllerManager", "pod-eviction-timeout=1m"), want: rule.Deny, says: "removed in 1.27"},
		{name: "just before that", proposed: withArgs("1.26.9", "controllerManager", "pod-eviction-timeout=1m")},
		{name: "an uncertain release is the later", proposed: withArgs("1.28.0", "apiServer", "identity-lease-duration-seconds=60")},
		{name: "beyond the table", proposed: withArgs("1.45.0", "apiServer", "cloud-provider=external", "novelty=1"), want: rule.Deny},
		{name: "before the table", proposed: withArgs("1.20.0", "apiServer", "insecure-port=0")},
		{name: "a label for a version", proposed: replace(withArgs("1.34.3", "apiServer", "insecure-port=0"), "v1.34.3", "stable")},

		{name: "a plugin", proposed: withArgs("1.25.0", "apiServer", "enable-admission-plugins=NodeRestriction,PodSecurityPolicy"), want: rule.Deny, says: "PodSecurity."},
		{name: "a disabled plugin", proposed: withArgs("1.31.0", "apiServer", "disable-admission-plugins=PersistentVolumeLabel"), want: rule.Deny},
		{name: "a plugin in its time", proposed: withArgs("1.24.3", "apiServer", "enable-admission-plugins=PodSecurityPolicy")},

		{name: "gates", proposed: gates("1.34.3", "NodeSwap=true, kube:DryRun=true,TTLAfterFinished=true"), want: rule.Deny, says: "DryRun | TTLAfterFinished"},
		{name: "a lock", proposed: gates("1.33.0", "SidecarContainers = False"), want: rule.Deny, says: "locked to true from 1.33"},
		{name: "a lock to false", proposed: gates("1.32.0", "AllowServiceLBStatusOnNonLB=true"), want: rule.Deny, says: "locked to false"},
		{name: "the locked value", proposed: gates("1.36.0", "SidecarContainers=true")},
		{name: "the locked value last", proposed: gates("1.34.3", "SidecarContainers=false,SidecarContainers=true")},
		{name: "before the lock", proposed: gates("1.32.0", "SidecarContainers=false")},
		{name: "emulating a release before the lock", proposed: withArgs("1.33.0", "apiServer", "feature-gates=SidecarContainers=false", "emulated-version=1.32")},
		{name: "a template", proposed: gates("1.34.3", "{{ if old }},DryRun=true,{{ end }}")},

		{name: "a gate that 1.37 removes", proposed: gates("1.37.0", "GangScheduling=true"), want: rule.Deny},
		{name: "a gate that 1.37 locks", proposed: gates("1.37.0", "HostnameOverride=false"), want: rule.Deny},
		{name: "both in 1.36", proposed: gates("1.36.0", "GangScheduling=true,HostnameOverride=false")},

		{name: "a built-in cloud", proposed: withArgs("1.30.3", "controllerManager", "cloud-provider=azure"), want: rule.Deny, says: "cloud controller manager"},
		{name: "a cloud that is still built in", proposed: withArgs("1.26.9", "controllerManager", "cloud-provider=aws")},
		{name: "a built-in cloud on the API server", proposed: withArgs("1.29.0", "apiServer", "cloud-provider=openstack"), want: rule.Deny, says: "cloud controller manager"},
		{name: "a cloud that is disabled", proposed: withArgs("1.29.0", "apiServer", "cloud-provider=vsphere", "feature-gates=DisableCloudProviders=false"),
			want: rule.Deny, says: "DisableKubeletCloudCredentialProviders"},
		{name: "with both gates", proposed: withArgs("1.29.0", "apiServer", "cloud-provider=vsphere", "feature-gates="+cloudGates)},
		{name: "with gates from a template", proposed: withArgs("1.29.0", "apiServer", "cloud-provider=gce", "feature-gates={{ gates }}")},
		{name: "before it is disabled", proposed: withArgs("1.28.9", "apiServer", "cloud-provider=gce")},
		{name: "the controller manager needs one gate", proposed: withArgs("1.30.0", "controllerManager", "cloud-provider=gce", "feature-gates=DisableCloudProviders=False")},
		{name: "and lacks it", proposed: withArgs("1.30.0", "controllerManager", "cloud-provider=gce"), want: rule.Deny},
		{name: "a built-in cloud in a removed flag", proposed: withArgs("1.33.0", "apiServer", "cloud-provider=gce"), want: rule.Deny, says: "cloud controller manager"},

		{name: "one resource of an API version", proposed: withArgs("1.34.0", "apiServer", "runtime-config=networking.k8s.io/v1alpha1/ipaddresses=true"), want: rule.Deny},
		{name: "that resource in its time", proposed: withArgs("1.33.0", "apiServer", "runtime-config=networking.k8s.io/v1alpha1/ipaddresses=true")},
		{name: "an API version that 1.35 removes", proposed: withArgs("1.35.0", "apiServer", "runtime-config=storagemigration.k8s.io/v1alpha1"), want: rule.Deny},
		{name: "one that 1.36 removes", proposed: withArgs("1.36.0", "apiServer", "runtime-config=autoscaling/v2beta2=false"), want: rule.Deny},
		{name: "those of 1.36 in 1.35", proposed: withArgs("1.35.0", "apiServer", "runtime-config=autoscaling/v2beta1,scheduling.k8s.io/v1alpha1")},
		{name: "one that 1.37 removes", proposed: withArgs("1.37.0", "apiServer", "runtime-config=scheduling.k8s.io/v1alpha2=true"), want: rule.Deny},
		{name: "that one in 1.36", proposed: withArgs("1.36.0", "apiServer", "runtime-config=scheduling.k8s.io/v1alpha2=true")},
		{name: "an API version", proposed: withArgs("1.31.4", "apiServer", "runtime-config=api/all=true,resource.k8s.io/v1alpha2=false"), want: rule.Deny},
		{name: "an API version in its time", proposed: withArgs("1.30.3", "apiServer", "runtime-config=resource.k8s.io/v1alpha2=true")},
		{name: "one that is known and not served", proposed: withArgs("1.34.3", "apiServer", "runtime-config=batch/v1beta1=true,api/alpha")},

		{name: "etcd 3.6", proposed: withArgs("1.34.0", "etcd", "enable-v2=false"), want: rule.Deny, says: "etcd 3.6"},
		{name: "etcd 3.5", proposed: withArgs("1.33.0", "etcd", "enable-v2=false")},
		{name: "etcd held back", proposed: tagged(withArgs("1.34.0", "etcd", "enable-v2=false"), "3.5.21-0")},
		{name: "etcd ahead", proposed: tagged(withArgs("1.33.0", "etcd", "enable-v2=false"), "v3.6.5"), want: rule.Deny, says: "imageTag"},
		{name: "a tag that tells nothing", proposed: tagged(withArgs("1.34.0", "etcd", "enable-v2=false"), "hardened")},
		{name: "etcd that kubeadm ignores", proposed: replace(withArgs("1.34.0", "etcd", "enable-v2=false"), "local:", "external: {}, local:")},
	})
}

func TestRefusedArguments(t *testing.T) {
	flags := map[string][]string{"port": {"0"}, "leader-elect": {"true"}, "feature-gates": {"NodeSwap=true", "NodeLease=true"}}
	config := kubeadmconfig.Read(onRelease("1.22.4"))
	if findings := kubeadm.RefusedArguments(config, kubeadmconfig.Scheduler, flags); len(findings) > 0 {
		t.Errorf("on 1.22: %+v", findings)
	}
	var got []string
	for _, finding := range kubeadm.RefusedArguments(config.UpgradedTo(24), kubeadmconfig.Scheduler, flags) {
		got = append(got, finding.Field+" "+finding.Value)
	}
	if want := "[kube-scheduler.yaml --feature-gates NodeLease kube-scheduler.yaml --port port]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheFirstReleaseThatRefusesAFlagOfANodesProgram(t *testing.T) {
	const never = 0
	for _, test := range []struct {
		component, flag string
		want            uint
	}{
		{kubeadmconfig.Kubelet, "network-plugin=cni", 24},
		{kubeadmconfig.Kubelet, "container-runtime=remote", 27},
		{kubeadmconfig.Kubelet, "cloud-provider=aws", 27},
		{kubeadmconfig.Kubelet, "keep_terminated_pod_volumes=true", 31},
		{kubeadmconfig.Kubelet, "feature-gates=SidecarContainers=false", 33},
		{kubeadmconfig.Kubelet, "cloud-config=/a", 34},
		{kubeadmconfig.Kubelet, "register-schedulable=true", 34},
		{kubeadmconfig.Kubelet, "pod-infra-container-image=pause", 35},
		{kubeadmconfig.Kubelet, "boot-id-file=/a", 37},
		{kubeadmconfig.Kubelet, "cloud-provider=external", never},
		{kubeadmconfig.Kubelet, "housekeeping-interval=10s", never},
		{kubeadmconfig.Kubelet, "address=0.0.0.0", never},
		{kubeadmconfig.Kubelet, "a-vendors-flag=1", never},
		{kubeadmconfig.KubeProxy, "udp-timeout=1s", 26},
		{kubeadmconfig.KubeProxy, "feature-gates=MinimizeIPTablesRestore=false", 28},
		{kubeadmconfig.KubeProxy, "boot-id-file=/a", never},
		{kubeadmconfig.RKE2, "profile=cis-1.6", 25},
		{kubeadmconfig.RKE2, "profile=cis-1.23", 30},
		{kubeadmconfig.RKE2, "profile=cis", never},
		{kubeadmconfig.RKE2, "profile=etcd", never},
	} {
		name, value, _ := strings.Cut(test.flag, "=")
		var first uint
		for minor := uint(releases.Newest + 1); minor >= releases.Oldest; minor-- {
			config := kubeadmconfig.Read(onRelease(fmt.Sprintf("1.%d.0", minor)))
			for _, finding := range kubeadm.RefusedArguments(config, test.component, map[string][]string{name: {value}}) {
				first = minor
				if finding.Field != test.component+" --"+name {
					t.Errorf("%s has the field %s", test.flag, finding.Field)
				}
			}
		}
		if first != test.want {
			t.Errorf("%s %s: first refused in 1.%d, want 1.%d", test.component, test.flag, first, test.want)
		}
	}
}
