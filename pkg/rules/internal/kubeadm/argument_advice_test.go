package kubeadm_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/rule"
	"github.com/certlatch/certlatch/test/ruletest"
)

// findingsOn runs every rule. An empty stored text makes it a creation.
func findingsOn(stored, proposed string) []rules.Wording {
	if stored == "" {
		return ruletest.Judge(rule.Env{}, nil, object(proposed)).Worded()
	}
	return ruletest.Judge(rule.Env{}, object(stored), object(proposed)).Worded()
}

func TestFollowingTheAdviceOnReleasesAndValuesEndsAllFindings(t *testing.T) {
	const oldIssuer, issuer = "https://kubernetes.default.svc.cluster.local", "service-account-issuer="
	const stays = "The old issuer must stay among the values"
	api := func(version string, args ...string) string { return withArgs(version, "apiServer", args...) }
	now := onRelease("1.34.3")
	external := func(fields string) string { return now + "etcd: {external: {" + fields + "}}" }
	const pair = "certFile: /p/client.pem, keyFile: /p/client-key.pem"

	for _, test := range []struct {
		stored, faulty, advice string
		// The advice is followed by replacing from with to, or with an empty from by storing to.
		from, to string
	}{
		{"", api("1.33.0", "cloud-provider=external"), "Remove", "", api("1.33.0")},
		{"", api("1.34.3", "feature-gates=DryRun=true,KMSv1=true"), "Remove DryRun from", "DryRun=true,", ""},
		{"", api("1.34.3", "feature-gates=NodeSwap=false"), "Remove NodeSwap from", "NodeSwap=false", ""},
		{"", api("1.25.3", "enable-admission-plugins=PodSecurityPolicy"), "Remove PodSecurityPolicy from", "PodSecurityPolicy", ""},
		{"", withArgs("1.37.0", "etcd", "experimental-initial-corrupt-check=true"), "InitialCorruptCheck=true",
			"", withArgs("1.37.0", "etcd", "feature-gates=InitialCorruptCheck=true")},
		{"", api("1.34.3", "profilng=false"), "profiling", "profilng", "profiling"},
		{"", api("1.34.3", "node-monitor-period=5s"), "kube-controller-manager", "apiServer", "controllerManager"},
		{"", api("1.24.3", "feature-gates=SidecarContainers=true"), "Remove SidecarContainers from", "SidecarContainers=true", ""},

		{"", now + "featureGates: {KMSv1: true}", "feature-gates", "", api("1.34.3", "feature-gates=KMSv1=true")},
		{"", now + "featureGates: {NodeSwap: false}", "Taking it out", "NodeSwap: false", ""},
		{"", onRelease("1.37.0") + "featureGates: {SidecarContainers: true}", "Taking it out", "SidecarContainers: true", ""},
		{"", api("1.34.3", "feature-gates=RootlessControlPlane=true"), "Remove RootlessControlPlane from", "RootlessControlPlane=true", ""},
		{"", api("1.34.3", "feature-gates=EtcdLearnerMode=true"), "Remove EtcdLearnerMode from", "EtcdLearnerMode=true", ""},

		{"", withArgs("1.36.0", "controllerManager", "flex-volume-plugin-dir=/f", "cloud-config=/f/a"), "controllerManager.extraVolumes",
			"{extraArgs", "{extraVolumes: [{name: f, hostPath: /f/a, mountPath: /f/a}], extraArgs"},

		{"", api("1.35.0", issuer+"https://z", issuer+"https://a"), "The one that signs now belongs first.", "", api("1.35.0", issuer+"https://a", issuer+"https://z")},
		{now, now + "networking: {dnsDomain: k8s}", stays, "", api("1.34.3", issuer+oldIssuer) + "networking: {dnsDomain: k8s}"},
		{api("1.30.3"), api("1.30.3", issuer+"https://z"), stays, "https://z", oldIssuer},
		{now, api("1.34.3", issuer+"https://z"), stays, "", api("1.34.3", issuer+oldIssuer, issuer+"https://z")},
		{now, api("1.34.3", issuer+"https://a"), stays, "", api("1.34.3", issuer+"https://a", issuer+oldIssuer)},
		{now, api("1.36.0", issuer+"https://z"), stays, "", api("1.36.0", issuer+"https://z", issuer+oldIssuer)},
		{now + "networking: {podSubnet: 10.60.0.0/16}", now, "Keep podSubnet set.", "", now + "networking: {podSubnet: 10.60.0.0/16}"},
		{now, now + "networking: {serviceSubnet: 10.70.0.0/16}", "Keep its base address.", "10.70", "10.96"},
		{now, onRelease("1.34.1"), "Keep the version that the control plane runs.", "1.34.1", "1.34.3"},

		{"", replace(onRelease("1.36.0"), "v1beta4", "v1beta3"), "kubeadm 1.36", "v1beta3", "v1beta4"},
		{"", replace(onRelease("1.28.0"), "v1beta3", "v1beta2"), "kubeadm 1.26", "v1beta2", "v1beta3"},
		{"", replace(onRelease("1.24.3"), "v1beta3", "v1beta4"), "kubeadm.k8s.io/v1beta3", "v1beta4", "v1beta3"},
		{"", replace(now, "v1beta4", "v1beat4"), "kubeadm.k8s.io/v1beta4", "v1beat4", "v1beta4"},
		{"", replace(now, "v1.34.3", "v1.34"), "v1.30.4", "v1.34", "v1.34.3"},
		{"", now + "controlPlaneEndpoint: https://api.example.com", "scheme", "https://", ""},
		{"", now + "clusterName: 7", "quotes", "7", "'7'"},
		{"", now + "apiServer: {certSANs: api}", "list", ": api}", ": [api]}"},
		{"", now + "apiServer: {extraArgs: {v: '2'}}", "v1beta4", "", api("1.34.3", "v=2")},
		{"", now + "certificateValidityPeriod: 1y", "8760h", "1y", "8760h"},
		{"", now + "apiserver: {}", "apiServer", "apiserver", "apiServer"},
		{"", onRelease("1.33.0") + "etcd: {external: {endpoints: ['http://a'], httpEndpoints: []}}", "Remove", ", httpEndpoints: []", ""},

		{"", onRelease("1.32.3") + "encryptionAlgorithm: ECDSA-P384", "ECDSA-P256", "P384", "P256"},
		{"", now + "networking: {serviceSubnet: 10.0.0.0/8}", "/12", "/8", "/12"},
		{"", now + "networking: {serviceSubnet: 10.0.0.0/30}", "/28", "/30", "/28"},
		{"", now + "networking: {podSubnet: 10.0.0.0/25}", "/8 to /24", "/25", "/24"},
		{"", now + "networking: {podSubnet: 10.0.0.0/7}", "/8 to /24", "/7", "/8"},
		{"", now + "networking: {podSubnet: x/16}", "10.244.0.0/16", "x/", "10.244.0.0/"},
		{"", now + "networking: {dnsDomain: K8s}", "cluster.local", "K8s", "cluster.local"},
		{"", now + "certificatesDir: pki", "slash", "pki", "/pki"},
		{"", now + "imageRepository: https://images.example.com/", "scheme", "https://images.example.com/", "images.example.com"},
		{"", now + "apiServer: {certSANs: ['a:6443']}", "port", ":6443", ""},
		{"", now + "apiServer: {certSANs: ['{{ host }}']}", "write it out", "{{ host }}", "api.example.com"},
		{"", external("endpoints: ['https://a'], " + pair), "Set caFile", "certFile", "caFile: /p/ca.pem, certFile"},
		{"", external("endpoints: ['http://a'], caFile: /p/ca.pem, " + pair), "https://", "http:", "https:"},
		{"", external("endpoints: ['192.0.2.1:2379'], caFile: /p/ca.pem, " + pair), "https://", "192", "https://192"},
	} {
		t.Run(test.advice, func(t *testing.T) {
			findings := findingsOn(test.stored, test.faulty)
			if !slices.ContainsFunc(findings, func(f rules.Wording) bool { return strings.Contains(f.Advice, test.advice) }) {
				t.Errorf("no such advice: %+v", findings)
			}
			followed := test.to
			if test.from != "" {
				followed = strings.Replace(test.faulty, test.from, test.to, 1)
			}
			if findings := findingsOn(test.stored, followed); len(findings) > 0 {
				t.Errorf("after following it: %+v", findings)
			}
		})
	}
}

// The edit comes before the upgrade, so the new name must do in both releases.
func TestEveryAdvisedRenamePassesBeforeAndAfterTheUpgrade(t *testing.T) {
	rename, renames := regexp.MustCompile(`^If you meant ([a-z-]+), rename`), 0
	for _, component := range kubeadmconfig.Read(local).Components() {
		section := strings.TrimSuffix(component.Field, ".local")
		for _, flag := range releases.Entries(component.Name, releases.Flag) {
			minor := flag.Until
			// etcd's flags are dated by its own minors.
			if component.Name == kubeadmconfig.Etcd {
				minor = 0
				for m := uint(37); flag.Until > 0 && m > 24 && releases.Etcd(m) >= flag.Until; m-- {
					minor = m
				}
			}
			if minor == 0 {
				continue
			}
			before, after := fmt.Sprintf("1.%d.0", minor-1), fmt.Sprintf("1.%d.0", minor)
			findings := findingsOn("", withArgs(after, section, flag.Name+"=1"))
			if len(findings) != 1 || len(findingsOn("", withArgs(before, section, flag.Name+"=1"))) > 0 {
				t.Fatalf("%s is not first refused in %s: %+v", flag.Name, after, findings)
			}
			if match := rename.FindStringSubmatch(findings[0].Advice); match != nil {
				renames++
				for _, version := range []string{before, after} {
					if findings := findingsOn("", withArgs(version, section, match[1]+"=1")); len(findings) > 0 {
						t.Errorf("%s on %s: %+v", match[1], version, findings)
					}
				}
			}
		}
	}
	if renames == 0 {
		t.Error("no advice was followed")
	}
}
