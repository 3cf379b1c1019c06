package releases

// What kubeadm does in some minors only.
var (
	// HTTPEndpoints is the field etcd.external.httpEndpoints.
	HTTPEndpoints = Span{Since: 35}
	// FlexVolumeMount is the controller manager's mount of flex-volume-plugin-dir.
	FlexVolumeMount = Span{Until: 36}
	// ServiceRangeLimit is its refusal of a large serviceSubnet. From 1.33 the API server takes one, so a later kubeadm may too.
	ServiceRangeLimit = Span{Until: Newest + 1}
)

// SortsArguments reports whether kubeadm writes the values of a repeated argument in alphabetical order, and not as listed.
func SortsArguments(minor uint) bool { return minor < 36 }

// apiVersions gives the minors of a cluster in whose ConfigMap each version can be read. That starts
// one minor before the first kubeadm that has it, except for v1, which no kubeadm writes yet.
var apiVersions = map[string]Span{
	"v1beta1": {Until: 22},
	"v1beta2": {Since: 14, Until: 27},
	"v1beta3": {Since: 21, Until: 37},
	"v1beta4": {Since: 27},
	"v1":      {Since: 37},
}

// V1beta4InFiles is the first minor whose kubeadm takes v1beta4 in a file. Earlier ones refuse it as experimental.
const V1beta4InFiles = 31

// APIVersion returns the minors at which a version of kubeadm's API, such as v1beta4, can be read.
func APIVersion(name string) (span Span, known bool) {
	span, known = apiVersions[name]
	return span, known
}

// StoredAPIVersion returns the version of its API in which the kubeadm of a minor stores the configuration.
func StoredAPIVersion(minor uint) string {
	switch {
	case minor >= 31:
		return "v1beta4"
	case minor >= 22:
		return "v1beta3"
	}
	return "v1beta2"
}

var kubeadmGates = map[string]Span{
	"ControlPlaneKubeletLocalMode":     {Since: 31, Until: 36},
	"CoreDNS":                          {Until: 22},
	"EtcdLearnerMode":                  {Since: 27, Until: 33},
	"IPv6DualStack":                    {Until: 24},
	"NodeLocalCRISocket":               {Since: 32, Until: 37},
	"PublicKeysECDSA":                  {Until: 37},
	"RootlessControlPlane":             {Since: 22},
	"UnversionedKubeletConfigMap":      {Since: 23, Until: 26},
	"UpgradeAddonsBeforeControlPlane":  {Since: 28, Until: 31},
	"WaitForAllControlPlaneComponents": {Since: 30, Until: 35},
}

// KubeadmGate returns the minors in which kubeadm itself has a feature gate, and false if it has it in none.
func KubeadmGate(name string) (span Span, known bool) {
	span, known = kubeadmGates[name]
	return span, known
}

var encryptionAlgorithms = []Entry{
	{Name: "RSA-2048"}, {Name: "RSA-3072"}, {Name: "RSA-4096"}, {Name: "ECDSA-P256"},
	{Name: "ECDSA-P384", Span: Span{Since: 34}},
	{Name: "ML-DSA-44", Span: Span{Since: 38}},
	{Name: "ML-DSA-65", Span: Span{Since: 38}},
	{Name: "ML-DSA-87", Span: Span{Since: 38}},
}

// EncryptionAlgorithms returns the values of encryptionAlgorithm, the default first. The caller must not change them.
func EncryptionAlgorithms() []Entry { return encryptionAlgorithms }
