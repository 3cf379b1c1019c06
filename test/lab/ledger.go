package lab

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Ledger records when the certificate in a Secret changes, and who changes it.
type Ledger struct {
	mu      sync.Mutex
	changes []change
	last    time.Time
	// ended guards against taking a dead watch for a quiet Secret.
	ended bool
	t     T
}

type change struct {
	at     time.Time
	writer string
}

// WatchSecret starts a Ledger of a Secret in kube-system.
func (c *Cluster) WatchSecret(t T, name string) *Ledger {
	t.Helper()
	// Without a resourceVersion the watch would wait for a notice of progress that etcd 3.4 does not send.
	events, err := c.Core.Secrets(metav1.NamespaceSystem).Watch(context.Background(), metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: "0"})
	Check(t, err)
	t.Cleanup(events.Stop)
	ledger := &Ledger{t: t, last: time.Now()}
	go func() {
		var current string
		for event := range events.ResultChan() {
			if secret, ok := event.Object.(*corev1.Secret); ok && string(secret.Data["tls.crt"]) != current {
				current = string(secret.Data["tls.crt"])
				ledger.mu.Lock()
				ledger.last = time.Now()
				ledger.changes = append(ledger.changes, change{ledger.last, certificateOwner(secret)})
				ledger.mu.Unlock()
			}
		}
		ledger.mu.Lock()
		defer ledger.mu.Unlock()
		ledger.ended = true
	}()
	return ledger
}

func certificateOwner(secret *corev1.Secret) string {
	for _, entry := range secret.ManagedFields {
		if bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:tls.crt"`)) {
			return entry.Manager
		}
	}
	return ""
}

// Count returns how often another certificate was stored.
func (l *Ledger) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		l.t.Fatalf("the watch on the Secret has ended")
	}
	return len(l.changes)
}

// Writers returns the field managers that stored a certificate between two times.
func (l *Ledger) Writers(from, until time.Time) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	writers := sets.New[string]()
	for _, change := range l.changes {
		if change.at.After(from) && change.at.Before(until) {
			writers.Insert(change.writer)
		}
	}
	return sets.List(writers)
}

// Over returns how many certificates are stored during the next while.
func (l *Ledger) Over(while time.Duration) int {
	before := l.Count()
	time.Sleep(while)
	return l.Count() - before
}

// AwaitQuiet waits for a stretch of time, starting no earlier than now, in which no certificate is stored.
func (l *Ledger) AwaitQuiet(t T, stretch time.Duration) {
	t.Helper()
	time.Sleep(stretch)
	Eventually(t, Patience, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if time.Since(l.last) < stretch {
			return fmt.Errorf("certificates are still being stored, %d so far", len(l.changes))
		}
		return nil
	})
	l.Count()
}
