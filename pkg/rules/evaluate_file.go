package rules

import (
	"time"

	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/internal/agreement"
	"github.com/certlatch/certlatch/pkg/rules/internal/kubeadm"
)

// File is what a file says besides the configuration that a cluster would store.
type File struct {
	// IsForKubeadm is true if kubeadm gets the file as it is, with --config.
	IsForKubeadm bool
	// Options are those of a k3s or RKE2 node, by name.
	Options map[string][]string
	// IsJoiningServer is true if the Options are all that such a server has.
	IsJoiningServer bool
}

// EvaluateFile is Evaluate for the proposed object of a file. It adds what only a file can get wrong,
// and denies an upgrade that skips a minor.
func EvaluateFile(policy Policy, write Write, file File, known facts.Facts, now time.Time) Results {
	results := Evaluate(policy, write, Cluster{Facts: known}, now)
	config := write.Proposed.config()
	if config == nil || !config.Decoded {
		return results
	}

	onFile := newEvaluation(policy, known, now)
	onFile.write, onFile.object, onFile.env.UpgradeTo = write, write.Ref(), write.UpgradeTo
	judged := &kubeadm.File{Config: config, IsForKubeadm: file.IsForKubeadm, Options: file.Options}
	more := run(onFile, kubeadm.OnFiles(), nil, judged)

	onCluster := newEvaluation(policy, known, now)
	onCluster.object, onCluster.env.UpgradeTo = ClusterRef(), write.UpgradeTo
	server := &agreement.ServerFile{Options: file.Options, IsWhole: file.IsJoiningServer}
	more = append(more, run(onCluster, agreement.OnServerFiles(), nil, server)...)
	more = append(more, run(onCluster, agreement.OnTheTarget(), nil, &agreement.Cluster{Config: config})...)
	return append(results, more.planned(known, now)...)
}
