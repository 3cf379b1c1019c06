package telemetry

import (
	"time"

	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/rule"
)

// expiryToWatch returns the time for a node's expiry gauge, or zero if the node gets none.
func expiryToWatch(server facts.Server, now time.Time) time.Time {
	if awaitsAutomaticRenewal(server, now) {
		server.Answer = nil
	}
	return server.FirstExpiry(now)
}

// awaitsAutomaticRenewal reports whether an API server has a short-lived certificate that is not overdue.
// OpenShift's lasts 30 days and is renewed after 15, so it is always within the alert's 30 days.
// kubeadm, k3s and RKE2 renew nothing while they run, so their certificates always count.
func awaitsAutomaticRenewal(server facts.Server, now time.Time) bool {
	if server.Served() == nil || server.IsK3sOrRKE2() || server.Pods[kubeadmconfig.APIServer].Exists() {
		return false
	}
	certificate := server.Served()[0]
	lastFifth := certificate.NotAfter.Sub(certificate.NotBefore) / 5
	return lastFifth < rule.ExpiryNotice && certificate.NotAfter.Sub(now) > lastFifth
}
