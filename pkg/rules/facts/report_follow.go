package facts

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"
)

const maxFormerKeys = 4

// Follow takes over from the node's last report what a single look at its files cannot show: when its keys changed,
// and which ones it had before. A file's date proves little: a copy may keep it, and a rewrite may change nothing.
func (r *Report) Follow(last *Report, reloadsEncryption bool) {
	if r.Keys == nil || !last.CountsAt(r.Time) || last.Keys == nil {
		return
	}
	now, before := r.Keys, last.Keys
	hasOtherTokens, hasOtherEncryption := now.Tokens.differsFrom(before.Tokens), now.Encryption.differsFrom(before.Encryption)
	hasOtherCAs := now.ClusterCA.differsFrom(before.ClusterCA) || now.FrontProxyCA.differsFrom(before.FrontProxyCA) || now.EtcdCA.differsFrom(before.EtcdCA)
	switch {
	case !hasOtherTokens && !hasOtherEncryption && !hasOtherCAs:
		now.Since = earlier(now.Since, last.KeysSince())
	case now.Since.Before(last.Time):
		now.Since = r.Time
	}

	fileChanged := now.Changed
	sawBoth := now.Tokens != nil && before.Tokens != nil && now.Encryption != nil && before.Encryption != nil
	switch {
	case hasOtherTokens || hasOtherEncryption && !reloadsEncryption:
		now.Changed = later(now.Changed, last.Time)
	case sawBoth:
		now.Changed = before.Changed
	default:
		now.Changed = later(now.Changed, before.Changed)
	}
	now.followClients(last)
	if !reloadsEncryption {
		r.rememberKeys(last, fileChanged)
	}
}

func (k *Keys) followClients(last *Report) {
	for component, certificate := range k.Clients {
		switch last.Keys.Clients[component] {
		case "":
		case certificate:
			k.Kubeconfigs[component] = last.Keys.Kubeconfigs[component]
		default:
			k.Kubeconfigs[component] = later(k.Kubeconfigs[component], last.Time)
		}
	}
}

// differsFrom is false where either is unknown.
func (t *Trust) differsFrom(other *Trust) bool {
	return t != nil && other != nil && !reflect.DeepEqual(t, other)
}

func (r *Report) rememberKeys(last *Report, fileChanged time.Time) {
	now, before := r.Keys, last.Keys
	switch {
	case before.Encryption == nil:
		now.EncryptionUnknownBefore = later(now.EncryptionUnknownBefore, before.EncryptionUnknownBefore)
	case before.Format == 0:
		now.EncryptionUnknownBefore = earlier(now.EncryptionUnknownBefore, before.Changed)
	default:
		now.EncryptionUnknownBefore = before.EncryptionUnknownBefore
	}
	// A file that does not parse may get its key back.
	now.Former = slices.Clone(before.Former)
	until, gone := last.Time, r.Time
	if fileChanged.After(last.Time) {
		gone = earlier(fileChanged, r.Time)
	}
	// A running reporter would have told of an earlier change.
	if last.IntervalSeconds > 0 && !last.OverdueAt(r.Time) {
		until = gone.Add(-time.Second)
	}
	// MACs compare only under one signing key.
	asNow := func(key EncryptionKey) EncryptionKey {
		if now.SigningKey() != before.SigningKey() {
			key.MAC = ""
		}
		return key
	}
	for i, former := range now.Former {
		now.Former[i].Key = asNow(former.Key)
	}
	for _, resource := range slices.Sorted(maps.Keys(before.Encryption)) {
		if first := asNow(before.Encryption.For(resource)[0]); first.Name != Identity && !first.MayBe(now.Encryption.For(resource)[0]) {
			now.Former = append(now.Former, FormerKey{resource, first, until, gone})
		}
	}
	now.Former = now.Former[max(len(now.Former)-maxFormerKeys, 0):]
}

func (e Encryption) differsFrom(other Encryption) bool {
	return e != nil && other != nil && !maps.EqualFunc(e, other, func(a, b []EncryptionKey) bool { return slices.EqualFunc(a, b, EncryptionKey.MayBe) })
}

// KeysSince is when the node's keys last changed, or the latest that this can have been.
func (r *Report) KeysSince() time.Time { return earlier(cmp.Or(r.Keys.Since, r.Time), r.Time) }

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
