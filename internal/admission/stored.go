package admission

import (
	"crypto/sha256"

	"k8s.io/utils/lru"

	"github.com/certlatch/certlatch/pkg/rules"
)

// storedObjects spares reading the same oldObject again. Every refused or unchanged write carries the one
// that the last did, and in a braked loop that is all of them. It is keyed by the bytes and not by the
// resourceVersion, which a restore of etcd hands out again.
type storedObjects struct{ summaries *lru.Cache }

// Enough for the last few versions of each guarded object.
const storedObjectsKept = 8

func newStoredObjects() storedObjects { return storedObjects{lru.New(storedObjectsKept)} }

type storedKey struct {
	ref rules.Ref
	sum [sha256.Size]byte
}

func (s storedObjects) read(ref rules.Ref, raw []byte) (*rules.Object, error) {
	if len(raw) > smallBodyBytes {
		return decodeObject(ref, "oldObject", raw)
	}
	key := storedKey{ref, sha256.Sum256(raw)}
	if object, found := s.summaries.Get(key); found {
		return object.(*rules.Object), nil
	}
	object, err := decodeObject(ref, "oldObject", raw)
	if err == nil {
		s.summaries.Add(key, object)
	}
	return object, err
}
