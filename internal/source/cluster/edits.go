package cluster

import (
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules"
)

// editLog turns the versions of kubeadm-config that one watch sees into edits.
type editLog struct {
	started bool
	// version and sums are those of the last one, and empty while there is none.
	version string
	sums    map[string][sha256.Size]byte
}

type edit struct {
	operation, manager string
	fields             []string
}

const textField = "data." + kubeadmconfig.Key

// next takes a version, or nil after a deletion. The first that it sees is no edit, nor one that a list shows again.
func (l *editLog) next(configMap *corev1.ConfigMap, summary *rules.Object) (edit, bool) {
	last := *l
	*l = editLog{started: true}
	if configMap == nil {
		return edit{operation: "DELETE"}, last.version != ""
	}
	l.version, l.sums = configMap.ResourceVersion, fieldSums(configMap)

	changed := sets.New[string]()
	for field := range sets.KeySet(last.sums).Union(sets.KeySet(l.sums)) {
		if last.sums[field] != l.sums[field] {
			changed.Insert(field)
		}
	}
	found := edit{operation: "UPDATE", manager: lastManager(configMap)}
	if last.version == "" {
		found.operation = "CREATE"
	}
	if changed.Has(textField) {
		found.manager = summary.Manager()
	}
	// The text is named only where nothing more exact can be.
	if changed.Len() > 1 {
		changed.Delete(textField)
	}
	found.fields = sets.List(changed)
	return found, last.started && changed.Len() > 0
}

// fieldSums keeps no value, because any could hold a key.
func fieldSums(configMap *corev1.ConfigMap) map[string][sha256.Size]byte {
	values := kubeadmconfig.Settings(configMap.Data[kubeadmconfig.Key])
	for key, value := range configMap.Data {
		values["data."+key] = value
	}
	if len(configMap.Labels) > 0 {
		values["metadata.labels"] = fmt.Sprint(configMap.Labels)
	}
	if len(configMap.Annotations) > 0 {
		values["metadata.annotations"] = fmt.Sprint(configMap.Annotations)
	}
	if configMap.Immutable != nil {
		values["immutable"] = fmt.Sprint(*configMap.Immutable)
	}
	sums := map[string][sha256.Size]byte{}
	for field, value := range values {
		sums[field] = sha256.Sum256([]byte(value))
	}
	return sums
}

func lastManager(configMap *corev1.ConfigMap) string {
	var manager string
	var latest time.Time
	for _, entry := range configMap.ManagedFields {
		if entry.Time != nil && !entry.Time.Time.Before(latest) {
			manager, latest = entry.Manager, entry.Time.Time
		}
	}
	return manager
}
