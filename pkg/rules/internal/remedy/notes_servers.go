package remedy

// The notes on nodes and on what they must share. A rule's page has the procedure, so these only warn or point.
var (
	CheckTheClock  = Note{"Check the clock of this machine, and of the one that signed it."}
	CheckTheMember = Note{"Check that member's health, and any firewall on the way."}
	CheckThatNode  = Note{"This is from the node's last report. For its current state, run there: sudo certlatch preflight"}
	OtherPair      = Note{"certlatch fix looks for a key pair that every control-plane node has."}
	OneMinor       = Note{"Use --to next to check the first step."}

	KeepEtcdCA        = Note{"Do not make a new etcd CA."}
	KeepSharedKey     = Note{"The other control-plane nodes should have the right file. Do not generate a new key, which they would refuse."}
	KeepAllCAs        = Note{"Do not overwrite or delete any CA or its key."}
	KeepCABundle      = Note{"Do not take a CA out of the bundle that clients trust."}
	NoCAOnOneNode     = Note{"Check this node's clock. Do not replace a CA on one node alone."}
	KeepTokenKeys     = Note{"Do not generate a new key. Do not overwrite either key, which would void the tokens that it signed. The way out is a rotation in which all nodes first accept both keys."}
	NoRenewalForSANs  = Note{"A renewal or an upgrade keeps the old SANs, so it takes a new certificate. The rule's page has the steps."}
	NoRenewalUnread   = Note{"Do not renew anything before you have read the rule's page: kubeadm writes in place, with no backup."}
	OneMemberAtATime  = Note{"Do not remove a member while another one is down."}
	KeepOthersUp      = Note{"Do not take another server down."}
	NoSecondUpgrade   = Note{"Do not start another upgrade before this one has finished."}
	NoUpgradeNode     = Note{"Do not run kubeadm upgrade node yet: it would install the stored release."}
	NoUpgradeYet      = Note{"Do not upgrade a server that has it."}
	NoEtcdLeap        = Note{"Do not go to etcd 3.6 before every member has run 3.5.26 or later."}
	NoOneNodesValue   = Note{"Do not store one node's value in kubeadm-config, which all nodes read."}
	NoUploadOfTheFile = Note{"Do not upload this node's file unread: it replaces the whole stored configuration."}
	KeepK3sEncryption = Note{"Do not turn encryption off on any server: that strands what was encrypted."}

	KeepEncryptionKeys = Note{"Do not copy one node's encryption file over another, and do not list two secrets under one name: either loses data."}
	KeepEncryptionOn   = Note{"Do not take encryption-provider-config away from a node that has it."}
	KeepServerRunning  = Note{"Do not restart or upgrade that API server: it may hold the last copy of a key."}
)
