package cluster

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	certutil "k8s.io/client-go/util/cert"

	"github.com/certlatch/certlatch/pkg/rules/facts"
)

// readExpiryEvents passes over a warning that the server has taken back, because an Event lives on for an hour.
func (s *surveyor) readExpiryEvents(ctx context.Context) {
	var leaves, authorities, allClear map[string]time.Time
	s.together(ctx,
		func(ctx context.Context) { leaves = s.lastEvents(ctx, "CertificateExpirationWarning") },
		func(ctx context.Context) { authorities = s.lastEvents(ctx, "CACertificateExpirationWarning") },
		func(ctx context.Context) { allClear = s.lastEvents(ctx, "CertificateExpirationOK") })
	stillWarned := func(warned map[string]time.Time) (nodes []string) {
		for _, node := range slices.Sorted(maps.Keys(warned)) {
			if !allClear[node].After(warned[node]) {
				nodes = append(nodes, node)
			}
		}
		return nodes
	}
	s.running.Expiring, s.running.ExpiringCAs = stillWarned(leaves), stillWarned(authorities)
}

// lastEvents returns when each Node last had an Event with this reason.
func (s *surveyor) lastEvents(ctx context.Context, reason string) map[string]time.Time {
	events, err := s.Core.Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.kind=Node,reason=" + reason})
	if !s.noteEvidence(facts.Events, err) {
		return nil
	}
	last := map[string]time.Time{}
	for _, event := range events.Items {
		node, seen := event.InvolvedObject.Name, cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
		if !isAboutUnusedFiles(&event) && seen.After(last[node]) {
			last[node] = seen
		}
	}
	return last
}

var certificateFile = regexp.MustCompile(`[\w-]+\.crt`)

// Releases of early 2025 warn for ever about these, which they neither use nor renew.
var unusedFiles = sets.New("client-kube-proxy.crt", "client-k3s-controller.crt", "client-rke2-controller.crt")

func isAboutUnusedFiles(event *corev1.Event) bool {
	named := certificateFile.FindAllString(event.Message, -1)
	return len(named) > 0 && unusedFiles.HasAll(named...)
}

func (s *surveyor) readRootCA(ctx context.Context) {
	root, err := s.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	if s.noteEvidence(facts.RootCA, err) {
		s.running.RootCAs, _ = certutil.ParseCertsPEM([]byte(root.Data["ca.crt"]))
	}
}

func (s *surveyor) readStorageSize(ctx context.Context) {
	metrics, err := s.Core.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if !s.noteEvidence(facts.StorageSize, err) {
		return
	}
	for line := range bytes.Lines(metrics) {
		if bytes.HasPrefix(line, []byte("apiserver_storage_size_bytes")) {
			words := strings.Fields(string(line))
			size, _ := strconv.ParseFloat(words[len(words)-1], 64)
			s.running.StorageBytes = max(s.running.StorageBytes, size)
		}
	}
}
