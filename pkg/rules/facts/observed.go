package facts

import (
	"crypto/x509"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/hostname"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
)

// RunningVersion is that of the API server if its pod shows one, and otherwise the kubelet's.
func (s Server) RunningVersion() string {
	if tag := s.Pods[kubeadmconfig.APIServer].Version(); kubeadmconfig.Release(tag) != nil {
		return tag
	}
	return s.Version
}

// Served returns the certificate that its API server showed, and those above it, or nil.
func (s Server) Served() []*x509.Certificate {
	if s.Answer == nil {
		return nil
	}
	return s.Answer.Served
}

// Names returns those in its API server's certificate, as served or else as reported, or nil.
func (s Server) Names(now time.Time) []string {
	switch {
	case s.Served() != nil:
		return hostname.In(s.Served()[0])
	case s.Report.CountsAt(now):
		return s.Report.Names
	}
	return nil
}

// KeysAt returns those of a report that counts, or nil.
func (s Server) KeysAt(now time.Time) *Keys {
	if !s.Report.CountsAt(now) {
		return nil
	}
	return s.Report.Keys
}

// FirstExpiry is when the first certificate expires that it is known to use, or zero.
func (s Server) FirstExpiry(now time.Time) (first time.Time) {
	if s.Report.CountsAt(now) {
		first = s.Report.Expires
	}
	if served := s.Served(); served != nil && (first.IsZero() || served[0].NotAfter.Before(first)) {
		first = served[0].NotAfter
	}
	return first
}

// DownPods returns the components whose pod is not ready.
func (s Server) DownPods() (components []string) {
	for _, component := range slices.Sorted(maps.Keys(s.Pods)) {
		if s.Pods[component].IsDown {
			components = append(components, component)
		}
	}
	return components
}

// KeyLostByRestart names a key with which the running API server encrypts, and that its file no longer has.
// mayLose is true if there could be such a key that the reports do not show. The server must report its keys.
func (s Server) KeyLostByRestart() (lost string, mayLose bool) {
	started, keys := s.Pods[kubeadmconfig.APIServer].Started, s.Report.Keys
	if started.IsZero() {
		return "", false
	}
	for _, former := range keys.Former {
		isStillThere := keys.Encryption != nil && slices.ContainsFunc(keys.Encryption.For(former.Resource), former.Key.MayBe)
		switch {
		case isStillThere, !started.Before(former.Gone):
		case started.After(former.Until):
			mayLose = true
		default:
			return former.Key.Name, true
		}
	}
	// Nothing is known of the file as it was before the first report. Earlier releases gave one date for all key files.
	hasEncryption := keys.Encryption == nil || len(keys.Encryption) > 0
	unseenChange := keys.EncryptionUnknownBefore
	if keys.Format == 0 && hasEncryption {
		unseenChange = keys.Changed
	}
	return "", mayLose || unseenChange.Sub(started) >= time.Second
}

// HasKubeadmsPods is false for a hosted control plane, which has kubeadm-config and need have nothing else of kubeadm's.
func (f Facts) HasKubeadmsPods() bool {
	return slices.ContainsFunc(f.controlPlane, func(server Server) bool { return server.Pods[kubeadmconfig.APIServer].Address != "" })
}

// ServiceAddress returns the address of the Service kubernetes, or "" if that is unknown. It counts only if some API
// server runs with its range or has it as a SAN, because otherwise nothing ties it to this control plane.
func (f Facts) ServiceAddress() string {
	address := f.running.ServiceAddress
	for _, server := range f.controlPlane {
		isSigned := server.Served() != nil && hostname.Covers(hostname.In(server.Served()[0]), address)
		isReported := server.Report != nil && hostname.Covers(server.Report.Names, address)
		ranges := server.Pods[kubeadmconfig.APIServer].Flags.Last("service-cluster-ip-range")
		if isSigned || isReported || FirstServiceAddress(ranges) == address {
			return address
		}
	}
	return ""
}

// FirstServiceAddress returns the address that the Service kubernetes gets in a list of ranges, or "".
func FirstServiceAddress(ranges string) string {
	first, _, _ := strings.Cut(ranges, ",")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(first))
	if err != nil {
		return ""
	}
	return prefix.Masked().Addr().Next().String()
}
