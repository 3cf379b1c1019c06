package remedy

// The notes on kubeadm-config.
var (
	CheckTheData  = Note{"Make sure that the cluster's data is there."}
	CheckEachNode = Note{"Run certlatch preflight on each control-plane node before the next upgrade."}
	SetBothHalves = Note{"A certificate and its own key must be set in one edit."}
	EtcdPaths     = Note{"A path must be the same on every control-plane node, or be listed in kubeadm.sharedFiles."}
	EtcdSettings  = Note{"The running API servers' --etcd-servers shows the endpoints."}
	Patches       = Note{"Only a kubeadm patch can set it."}
	Issuers       = Note{"The old issuer must stay among the values of service-account-issuer."}
	IssuerOrder   = Note{"The one that signs now belongs first."}
	ConfigLost    = Note{"Do not start an upgrade or a join until this is settled."}
	NewEndpoint   = Note{"Do not point any kubeconfig at the new endpoint while a server's certificate lacks that SAN."}
)
