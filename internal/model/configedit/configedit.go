// Package configedit says what changed from one stored version of kubeadm-config to the next.
// Kubernetes keeps no earlier version, so this is the only record of what a value was.
package configedit

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/text"
)

// Edit is one stored change. All its text except Manager is safe to print.
type Edit struct {
	// Operation is CREATE, UPDATE or DELETE.
	Operation, Manager string
	Changes            []Change
	// UID is the ConfigMap's. ID is the same for everyone who sees this edit.
	UID, ID string
}

// Change is one field's. From or To is empty where the field is not set, or has its default.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// Log turns the versions that one watch sees into edits. The zero value is ready.
type Log struct {
	started bool
	// The rest is of the last version, and empty while there is none.
	uid, version string
	fields       map[string]value
}

// value holds nothing that could be a key.
type value struct {
	sum [sha256.Size]byte
	// items are as they may be printed. A list has several.
	items []string
}

const textField = "data." + kubeadmconfig.Key

// A ConfigMap can have 200,000 keys. Beyond maxKeys, they are compared as one field to bound the memory.
const maxKeys = 100

// Next takes a version, or nil after a deletion, and the manager that owns its text.
// isEdit is false for the first version that it sees, and for one that a list shows again.
func (l *Log) Next(configMap *corev1.ConfigMap, textManager string) (edit Edit, isEdit bool) {
	last := *l
	*l = Log{started: true}
	if configMap == nil {
		edit = Edit{Operation: "DELETE", UID: last.uid}
	} else {
		l.uid, l.version, l.fields = string(configMap.UID), configMap.ResourceVersion, fieldsOf(configMap)
		edit = Edit{Operation: "UPDATE", UID: l.uid, Manager: lastManager(configMap)}
		if last.version == "" {
			edit.Operation = "CREATE"
		}
		if last.fields[textField].sum != l.fields[textField].sum {
			edit.Manager = textManager
		}
	}

	for _, field := range sets.List(sets.KeySet(last.fields).Union(sets.KeySet(l.fields))) {
		if before, after := last.fields[field], l.fields[field]; before.sum != after.sum {
			change := Change{text.Clip(text.Line(field), 200), before.showAgainst(after), after.showAgainst(before)}
			edit.Changes = append(edit.Changes, change)
		}
	}
	// The text is named only where nothing more exact can be.
	if len(edit.Changes) > 1 {
		edit.Changes = slices.DeleteFunc(edit.Changes, func(c Change) bool { return c.Field == textField })
	}
	edit.ID = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, edit.UID, l.version, edit.Operation)))
	return edit, last.started && len(edit.Changes) > 0
}

// showAgainst prints a value. Of a long list it prints only the items that the other value lacks.
func (v value) showAgainst(other value) string {
	const maxBytes = 300
	whole := strings.Join(v.items, ",")
	if len(whole) <= maxBytes {
		return whole
	}
	common := sets.New(other.items...)
	differing := slices.DeleteFunc(slices.Clone(v.items), common.Has)
	return text.Clip(strings.Join(append(differing, "..."), ","), maxBytes)
}

func fieldsOf(configMap *corev1.ConfigMap) map[string]value {
	fields := map[string]value{}
	hide := func(field, content string) {
		fields[field] = value{sha256.Sum256([]byte(content)), []string{text.Withheld}}
	}

	for field, items := range kubeadmconfig.Settings(configMap.Data[kubeadmconfig.Key]) {
		setting := strings.Join(items, ",")
		if text.IsSecret(field, setting) {
			hide(field, setting)
			continue
		}
		shown := value{sum: sha256.Sum256([]byte(setting))}
		for item := range strings.SplitSeq(setting, ",") {
			shown.items = append(shown.items, text.Show(item))
		}
		fields[field] = shown
	}
	if len(configMap.Data) > maxKeys {
		hide("data", fmt.Sprint(configMap.Data))
		hide(textField, configMap.Data[kubeadmconfig.Key])
	} else {
		for key, content := range configMap.Data {
			hide("data."+key, content)
		}
	}
	if len(configMap.Labels) > 0 {
		hide("metadata.labels", fmt.Sprint(configMap.Labels))
	}
	if len(configMap.Annotations) > 0 {
		hide("metadata.annotations", fmt.Sprint(configMap.Annotations))
	}
	if configMap.Immutable != nil {
		state := fmt.Sprint(*configMap.Immutable)
		fields["immutable"] = value{sha256.Sum256([]byte(state)), []string{state}}
	}
	return fields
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
