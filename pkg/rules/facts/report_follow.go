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
// and which ones it had before. A file's date proves little, because a copy may keep it.
func (r *Report) Follow(last *Report, reloadsEncryption bool) {
	if r.Keys == nil || !last.CountsAt(r.Time) || last.Keys == nil {
		return
	}
	now, before := r.Keys, last.Keys
	differs := func(a, b any) bool {
		return !reflect.ValueOf(a).IsNil() && !reflect.ValueOf(b).IsNil() && !reflect.DeepEqual(a, b)
	}
	tokens, encryption := differs(now.Tokens, before.Tokens), now.Encryption.differsFrom(before.Encryption)
	switch {
	case !tokens && !encryption && !differs(now.ClusterCA, before.ClusterCA) && !differs(now.FrontProxyCA, before.FrontProxyCA) && !differs(now.EtcdCA, before.EtcdCA):
		now.Since = earlier(now.Since, last.KeysSince())
	case now.Since.Before(last.Time):
		now.Since = r.Time
	}
	earliest := before.Changed
	if tokens || encryption && !reloadsEncryption {
		earliest = last.Time
	}
	if now.Changed.Before(earliest) {
		now.Changed = earliest
	}
	if !reloadsEncryption {
		r.rememberKeys(last)
	}
}

func (r *Report) rememberKeys(last *Report) {
	now, before := r.Keys, last.Keys
	// A file that does not parse may get its key back.
	now.Former = slices.Clone(before.Former)
	until, gone := last.Time, r.Time
	if now.Changed.After(last.Time) {
		gone = earlier(now.Changed, r.Time)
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
