package host

import (
	"fmt"
	"path"
	"slices"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

var manifestDrift = rule.Rule[*Node]{
	Info: rule.Info{
		ID:      "manifest-drift",
		Levels:  []rule.Level{rule.Deny, rule.Warn},
		Summary: "A static pod has a flag or a volume that the next upgrade would drop or change, or lacks a flag that is stored.",
		Doc: `An upgrade writes all four manifests anew from the stored configuration. What was added by hand, such as encryption,
OIDC or a restored etcd directory, is then gone. The finding says what to store so that it lasts. kubeadm's patches look
the same as a hand edit, and last for as long as every upgrade is given them.

A stored argument does not run until kubeadm writes the manifest again, so the check also names those that a pod lacks.
On a release that is newer than certlatch knows, it says that an unfamiliar flag may be kubeadm's own.

With --to it is a denial that the upgrade would drop the encryption file or leave etcd's data behind. So is, at any time, a
certificatesDir that holds no CA while the pods use another. The check also names an advertised address that the Node does not have.`,
	},
	State: func(s *Node, _ rule.Env) []rule.Finding {
		findings := slices.Concat(s.otherPKI(), s.lostAddress())
		for _, component := range s.Config.Components() {
			findings = slices.Concat(findings, s.brokenManifest(component), s.volumeDrift(component))
		}
		for _, d := range s.drifts() {
			if !d.isEtcds {
				findings = append(findings, d.finding())
			}
		}
		return findings
	},
}

const encryptionFlag, etcdData = "encryption-provider-config", "etcd-data"

// otherPKI stands in for every path that follows from certificatesDir.
func (s *Node) otherPKI() []rule.Finding {
	if s.StoredPKI == "" {
		return nil
	}
	finding := rule.Finding{
		Level: rule.Warn, Field: "certificatesDir", Value: s.StoredPKI,
		Problem: fmt.Sprintf("It is stored as %s, but this node's pods use %s.", text.Show(s.StoredPKI), text.Show(s.Config.CertificatesDir)),
	}
	if s.File(path.Join(s.StoredPKI, "ca.crt")).Absence != "" {
		finding.Level, finding.Problem = rule.Deny, finding.Problem+" The stored directory has no ca.crt, so kubeadm upgrade would fail here."
	}
	return []rule.Finding{finding}
}

// lostAddress needs a server to compare with, because a kubelet may rightly be on another network than its API server.
func (s *Node) lostAddress() []rule.Finding {
	isNodes := func(server facts.Server) bool {
		return s.Facts.NodeAt(server.Pods[apiServer].Flags.Last("advertise-address")) == server.Name
	}
	server := s.Facts.Server(s.Name())
	if _, isStored := s.Config.APIServer.Last("advertise-address"); isStored || s.Address() == "" || server.Addresses == nil || server.Served() != nil ||
		s.Facts.NodeAt(s.Address()) != "" || !slices.ContainsFunc(s.Facts.ControlPlane(), isNodes) {
		return nil
	}
	return []rule.Finding{{
		Level: rule.Warn, Field: fieldOf(apiServer, "advertise-address"), Value: s.Address(),
		Problem: fmt.Sprintf("It is %s, but the Node has %s. If the address has changed, nothing reaches this server.", s.Address(), text.List(server.Addresses)),
	}}
}

func (s *Node) brokenManifest(component kubeadmconfig.Component) []rule.Finding {
	file := node.ManifestDir + component.Name + ".yaml"
	if unread := s.Unread[file]; unread.IsBroken {
		return []rule.Finding{{Level: rule.Warn, Field: path.Base(file), Files: []string{file}, Problem: "It " + unread.Why + "."}}
	}
	return nil
}

func (s *Node) volumeDrift(component kubeadmconfig.Component) []rule.Finding {
	if s.IsDerived {
		return nil
	}
	pod := s.Pods[component.Name]
	var findings []rule.Finding
	for _, mount := range pod.Mounts {
		stays := func(next kubeadmconfig.Mount) bool {
			// etcd's flag follows its data to wherever kubeadm mounts it.
			return next.HostPath == mount.HostPath && (next.MountPath == mount.MountPath || mount.Name == etcdData)
		}
		// An earlier kubeadm mounted this one by itself, and a later one drops it on purpose.
		if slices.ContainsFunc(component.Mounts(), stays) || mount.Name == "flexvolume-dir" && !releases.FlexVolumeMount.Has(s.Config.Minor()) {
			continue
		}
		source, fate := text.Show(mount.HostPath), "will drop it"
		if mount.HostPath == "" {
			source = "a volume that is no host path"
		}
		if i := slices.IndexFunc(component.Mounts(), func(next kubeadmconfig.Mount) bool { return next.Name == mount.Name }); i >= 0 {
			fate = fmt.Sprintf("will mount %s at %s", text.Show(component.Mounts()[i].HostPath), text.Show(component.Mounts()[i].MountPath))
		}
		encryptionFile := pod.Flags.Last(encryptionFlag)
		now, isMounted := kubeadmconfig.Mounts{mount}.OnHost(encryptionFile)
		next, _ := component.Mounts().OnHost(encryptionFile)
		findings = append(findings, rule.Finding{
			Level: rule.Warn, Field: component.Name + ".yaml volume " + text.Show(mount.Name), Value: mount.HostPath + "\n" + mount.MountPath,
			Problem: fmt.Sprintf("It mounts %s at %s now, but the next upgrade %s.%s", source, text.Show(mount.MountPath), fate, s.caveat()),
		})
		if mount.Name == etcdData || isMounted && now != next {
			findings[len(findings)-1].Consequence = rule.LosesData
		}
	}
	return findings
}

// caveat is a sentence, with a space in front, where a kubeadm that is newer than this check may have written the manifests.
func (s *Node) caveat() string {
	// During an upgrade the manifests are ahead of the stored version.
	running, _ := kubeadmconfig.Minor(s.Pods[apiServer].Version())
	if running <= releases.Newest && !s.Config.IsNewerThanKnown() {
		return ""
	}
	return fmt.Sprintf(" But certlatch knows kubeadm only up to 1.%d, so a newer one may have written this itself.", releases.Newest)
}
