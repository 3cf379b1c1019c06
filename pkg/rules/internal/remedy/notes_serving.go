package remedy

// The notes on the serving Secret.
var (
	CheckClients   = Note{"Make sure that no client uses it."}
	CheckTheCAs    = Note{"Unless this is a CA rotation, compare the servers' CA files."}
	CompareClocks  = Note{"If this is a key rotation, compare the servers' clocks."}
	CheckTheLogs   = Note{"The servers' logs say why they re-sign."}
	MatchingPair   = Note{"The Secret needs a certificate and its own key, each in base64 once."}
	ServerAdopts   = Note{"A server needs no help: it adopts the stored one when its watch catches up."}
	NotInRestores  = Note{"Leave this Secret out of restores."}
	OneVersion     = Note{"Such a loop ends once all servers have one version, or once the wildcard is gone."}
	LongerLifetime = Note{"CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS sets the lifetime."}
	Replays        = Note{"The webhook ends this in enforce mode."}
	OtherWriter    = Note{"Tools must leave these annotations alone."}
	Names          = Note{"SANs come from the servers' --tls-san."}
	Pruning        = Note{"certlatch scan --names says which are needed, and --tls-san-security keeps others out."}
	Renewal        = Note{"A server renews its certificates when it starts."}
	K3sUpgrade     = Note{"Do not upgrade only some of the servers while this is set."}
	Static         = Note{"A certificate of your own needs the annotation listener.cattle.io/static=true, " +
		"and then no server renews it or adds a SAN."}
)
