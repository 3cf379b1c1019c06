package kubeadmconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/internal/model/releases"
	"github.com/certlatch/certlatch/internal/text"
)

func (c *Config) extract(root mapping) {
	c.ControlPlaneEndpoint = root.str("controlPlaneEndpoint")
	c.CertificatesDir = cmp.Or(root.str("certificatesDir"), defaults["certificatesDir"])
	c.CertSANs = root.child("apiServer").strs("certSANs")
	c.ClusterName = cmp.Or(root.str("clusterName"), defaults["clusterName"])
	if c.HasV1beta4Form() {
		c.EncryptionAlgorithm = root.str("encryptionAlgorithm")
		c.CertificateValidity, _ = time.ParseDuration(root.str("certificateValidityPeriod"))
	}
	networking := root.child("networking")
	c.ServiceSubnet = cmp.Or(networking.str("serviceSubnet"), defaults["networking.serviceSubnet"])
	c.DNSDomain = cmp.Or(networking.str("dnsDomain"), defaults["networking.dnsDomain"])
	c.PodSubnet = networking.str("podSubnet")
	for gate := range root.child("featureGates") {
		c.FeatureGates = append(c.FeatureGates, text.WithoutKey(scalar(gate)))
	}
	slices.Sort(c.FeatureGates)
	c.addImageRepository("imageRepository", root)
	c.addImageRepository("dns.imageRepository", root.child("dns"))

	c.extraVolumes, c.envNames = map[string][]Volume{}, map[string][]string{}
	for _, section := range []string{"apiServer", "controllerManager", "scheduler"} {
		c.extraVolumes[section] = root.child(section).volumes(section)
		c.addEnvNames(section, root.child(section))
	}
	c.APIServer = root.child("apiServer").args("apiServer")
	c.ControllerManager = root.child("controllerManager").args("controllerManager")
	c.Scheduler = root.child("scheduler").args("scheduler")
	c.extractEtcd(root.child("etcd").child("local"), root.child("etcd").child("external"))
}

func (c *Config) addImageRepository(field string, section mapping) {
	if repository := section.str("imageRepository"); repository != "" {
		c.ImageRepositories = append(c.ImageRepositories, Setting{Field: field, Value: repository})
	}
}

func (c *Config) addEnvNames(field string, section mapping) {
	// kubeadm ignores extraEnvs in the older API versions.
	if !c.HasV1beta4Form() {
		return
	}
	variables, _ := section["extraEnvs"].([]any)
	for _, variable := range variables {
		c.envNames[field] = append(c.envNames[field], asMapping(variable).str("name"))
	}
}

func (c *Config) extractEtcd(local, external mapping) {
	if external == nil {
		c.LocalEtcd = local.args("etcd.local")
		c.LocalEtcdDataDir = cmp.Or(local.str("dataDir"), defaults["etcd.local.dataDir"])
		c.LocalEtcdImageTag = local.str("imageTag")
		c.addImageRepository("etcd.local.imageRepository", local)
		c.addEnvNames("etcd.local", local)
		for _, key := range []string{"serverCertSANs", "peerCertSANs"} {
			for _, name := range local.strs(key) {
				c.LocalEtcdSANs = append(c.LocalEtcdSANs, Setting{Field: "etcd.local." + key, Value: name})
			}
		}
		return
	}
	c.External = &ExternalEtcd{
		Endpoints:     external.strs("endpoints"),
		HTTPEndpoints: external.strs("httpEndpoints"),
		CAFile:        external.str("caFile"),
		CertFile:      external.str("certFile"),
		KeyFile:       external.str("keyFile"),
	}
	minor, hasMinor := Minor(c.KubernetesVersion)
	hasHTTPEndpoints := external["httpEndpoints"] != nil && c.HasV1beta4Form()
	if hasMinor && hasHTTPEndpoints && !releases.HTTPEndpoints.MayManage(minor) {
		detail := fmt.Sprintf("kubeadm 1.%d ignores this key, which comes with 1.%d.", minor, releases.HTTPEndpoints.Since)
		c.ignore(HTTPEndpointsField, "unknown", detail, "Remove it until then.")
	}
	if local != nil {
		c.ignore("etcd.local", "", "kubeadm ignores it while etcd.external is set.", "Remove one of the two.")
	}
}

// mapping is a decoded YAML mapping. Its getters return zero for a missing or mistyped value.
type mapping map[any]any

func asMapping(value any) mapping {
	m, _ := value.(map[any]any)
	return m
}

func (m mapping) child(key string) mapping { return asMapping(m[key]) }

func (m mapping) str(key string) string {
	s, _ := m[key].(string)
	return text.WithoutKey(s)
}

func (m mapping) strs(key string) []string {
	items, _ := m[key].([]any)
	values := make([]string, 0, len(items))
	for _, item := range items {
		if s, ok := item.(string); ok {
			values = append(values, text.WithoutKey(s))
		}
	}
	return values
}

// args reads extraArgs in either form: a map up to v1beta3, a list since.
func (m mapping) args(component string) Args {
	var args Args
	add := func(name, value string) {
		name = strings.ReplaceAll(name, "_", "-")
		args = append(args, Arg{join(component+".extraArgs", name), name, value})
	}

	items, _ := m["extraArgs"].([]any)
	for _, item := range items {
		add(asMapping(item).str("name"), asMapping(item).str("value"))
	}
	byName := map[string]string{}
	for key, value := range m.child("extraArgs") {
		s, _ := value.(string)
		byName[text.WithoutKey(scalar(key))] = text.WithoutKey(s)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		add(name, byName[name])
	}
	return args
}
