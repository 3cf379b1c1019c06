package remedy

import (
	"cmp"
	"strings"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// Note is a hint that changes nothing, or a section of the manual with what to know before reading it. It needs no guard.
type Note struct{ lead, section string }

func (Note) refusal(*Setting) string { return "" }

func (n Note) words(*Setting) string {
	if n.section == "" {
		return n.lead
	}
	return strings.TrimSpace(n.lead + " See docs/" + n.section + ".")
}

// The hints.
var (
	CheckTheClock  = Note{lead: "Check the clock of this machine, and of the one that signed it."}
	CheckClients   = Note{lead: "Make sure that no client uses it."}
	CheckTheData   = Note{lead: "Make sure that the cluster's data is there."}
	CheckTheMember = Note{lead: "Check that member's health, and how the endpoint is spelt."}
	CheckTheCAs    = Note{lead: "Unless this is a CA rotation, compare the servers' CA files."}
	CheckTheName   = Note{lead: "Check how it is spelt, and which component and release it is meant for."}
	CheckEachNode  = Note{lead: "Run certlatch preflight on each control-plane node before the next upgrade."}
	CheckThatNode  = Note{lead: "For the repair, run sudo certlatch preflight there."}
	CheckTheLogs   = Note{lead: "The servers' logs say why they re-sign."}
	SetBothHalves  = Note{lead: "A certificate and its own key must be set in one edit."}
	MatchingPair   = Note{lead: "The Secret needs a certificate and its own key, each in base64 once."}
	StaleIsFine    = Note{lead: "No join or upgrade connects to httpEndpoints, so this can wait."}
	UpgradeDropsIt = Note{lead: "Let it go: the upgrade drops it, unless a kubeadm patch sets it again."}
	UpgradeMovesIt = Note{lead: "If the stored value works on this node, nothing needs doing: the next upgrade moves this node to it."}
	ServerAdopts   = Note{lead: "A server needs no help: it adopts the stored one when its watch catches up."}
	NotInRestores  = Note{lead: "Leave this Secret out of restores."}
	InertGate      = Note{lead: "Taking it out changes nothing. A component takes its gates in the argument feature-gates."}
	OtherPair      = Note{lead: "certlatch fix looks for a pair that every control-plane node has."}
	OneMinor       = Note{lead: "Go one minor at a time: --to next checks the first step."}
)

// The sections on kubeadm's clusters.
var (
	EtcdPaths    = Note{"A path must be the same on every control-plane node, or be listed in kubeadm.sharedFiles.", "kubespray.md#move-to-a-shared-name"}
	EtcdSettings = Note{"", "runbooks.md#etcds-files-and-endpoints"}
	EtcdMembers  = Note{"Take a snapshot before you change a member, and change one at a time.", "runbooks.md#etcds-members"}
	MissingFile  = Note{"", "runbooks.md#a-file-is-missing"}
	MissingKey   = Note{"Do not make a new one: the other nodes would refuse it.", "runbooks.md#a-file-is-missing"}
	OtherSigner  = Note{"", "runbooks.md#a-certificate-that-certlatch-will-not-sign"}
	Kubelet      = Note{"The kubelet needs more than a new file.", "runbooks.md#the-kubelets-certificate"}
	Restarting   = Note{"", "runbooks.md#restart-a-component"}
	CAsDiffer    = Note{"Do not overwrite or delete any CA or its key yet.", "runbooks.md#cas-that-differ"}
	CAEnds       = Note{"Check this node's clock. Do not replace a CA on one node alone.", "runbooks.md#a-ca-that-runs-out"}
	Signer       = Note{"Leave the bundle of CAs as it is.", "runbooks.md#a-ca-that-runs-out"}
	TokenKeys    = Note{"Do not make a new key, and keep a copy of each.", "runbooks.md#token-keys-that-differ"}
	ClusterInfo  = Note{"", "runbooks.md#cluster-info"}
	NewAddress   = Note{"", "runbooks.md#replace-a-control-plane-node"}
	ByHand       = Note{"", "runbooks.md#settings-made-by-hand"}
	Patches      = Note{"Only a kubeadm patch can set it.", "runbooks.md#settings-made-by-hand"}
	Issuers      = Note{"The old issuer must stay among the values of service-account-issuer.", "runbooks.md#change-the-token-issuer"}
	IssuerOrder  = Note{"The one that signs now belongs first.", "runbooks.md#change-the-token-issuer"}
	ConfigLost   = Note{"", "runbooks.md#kubeadm-config-is-missing-or-immutable"}
	ServerDown   = Note{"Do not take another server down until this one is back, or is removed from etcd.", "runbooks.md#replace-a-control-plane-node"}
	FinishFirst  = Note{"Finish that upgrade before you start another.", "runbooks.md#an-upgrade-stopped-half-way"}
	KubeadmNeeds = Note{"", "runbooks.md#what-kubeadm-needs"}
	SecondPod    = Note{"A copy of a manifest belongs outside the manifests folder.", "runbooks.md#two-manifests-for-one-pod"}
	WebhookDown  = Note{"", "on-call.md#certlatchfailingopen"}

	KeysDiffer = Note{
		"Do not copy one node's encryption file over another, and never list two secrets under one name: either loses data.",
		"runbooks.md#encryption-keys-that-differ",
	}
	EncryptionOn = Note{
		"Do not take encryption-provider-config away from a node that has it. All need that flag and one file, with identity among its providers.",
		"runbooks.md#turn-encryption-on",
	}
	EncryptionFile = Note{
		"Do not restart that API server: it may hold the last working copy of a key.",
		"runbooks.md#an-encryption-file-was-changed",
	}
	NewEndpoint = Note{
		"First sign every apiserver.crt again with the new name. Only then change the kubeconfigs and cluster-info.",
		"runbooks.md#change-the-endpoint",
	}
	ConfigFile = Note{
		"The file can go if nothing reads it. kubespray from 2.27.1 uploads it at each upgrade, so there the inventory is the place for a change.",
		"runbooks.md#the-nodes-own-configuration-file",
	}
)

// The sections on k3s and RKE2.
var (
	OneVersion     = Note{"The loop ends once you bring all servers to one version.", "k3s.md#the-loops"}
	LongerLifetime = Note{"CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS sets the lifetime.", "k3s.md#the-loops"}
	Replays        = Note{"The webhook ends this in enforce mode.", "k3s.md#the-loops"}
	OtherWriter    = Note{"Tools must leave these annotations alone.", "k3s.md#the-loops"}
	Names          = Note{"Names come from the servers' --tls-san.", "k3s.md#names"}
	Pruning        = Note{"certlatch scan --names says which are needed, and --tls-san-security keeps others out.", "k3s.md#names"}
	Renewal        = Note{"A server renews its certificates when it starts.", "k3s.md#certificates-that-run-out"}
	K3sSettings    = Note{"The value with which the cluster was set up is the right one.", "k3s.md#settings-that-differ"}
	K3sEncryption  = Note{"Do not turn encryption off on any server: that strands what was encrypted.", "k3s.md#settings-that-differ"}
	K3sUpgrade     = Note{"", "k3s.md#before-an-upgrade"}

	Static = Note{
		"A certificate of your own needs the annotation listener.cattle.io/static=true, and then no server renews or extends it.",
		"k3s.md#a-certificate-of-your-own",
	}
)

// Keep takes back the edit that is being judged, or a part of it. What is stored stays, so it needs no guard.
type Keep struct{ What string }

func (Keep) refusal(*Setting) string { return "" }
func (k Keep) words(*Setting) string { return "Keep " + k.What + "." }

// Respell is the reader's hint on how to write a text that it could not take.
type Respell kubeadmconfig.Problem

func (Respell) refusal(*Setting) string { return "" }
func (r Respell) words(*Setting) string { return r.Advice }

// Publish has nodes report, or every control-plane node if it names none.
type Publish []string

func (Publish) refusal(*Setting) string { return "" }

func (p Publish) words(*Setting) string {
	return "To be sure, run certlatch preflight --publish on " + cmp.Or(text.List(p), "each control-plane node") + "."
}
