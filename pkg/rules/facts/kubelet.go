package facts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/model/flags"
	"github.com/certlatch/certlatch/internal/model/kubeadmconfig"
	"github.com/certlatch/certlatch/internal/model/yamlguard"
)

// Kubelet is what a node's files say of its kubelet.
type Kubelet struct {
	// Flags are by the file that sets them. Only feature-gates has its value.
	Flags map[string]flags.Flags `json:"flags,omitempty"`
	// Settings are those in the config.yaml that an upgrade overwrites, if the kubelet uses it.
	Settings KubeletDigests `json:"settings,omitempty"`
	// HasOwnSocket is true if the node names its CRI socket in a file, as kubeadm does from 1.34.
	HasOwnSocket bool `json:"hasOwnSocket,omitempty"`
	UsesCgroupV1 bool `json:"usesCgroupV1,omitempty"`
	// LacksConfig is true if kubeadm's file of flags is there, and the config.yaml beside it is not.
	LacksConfig bool `json:"lacksConfig,omitempty"`
}

// KubeletAt returns that of a report that counts, or nil.
func (s Server) KubeletAt(now time.Time) *Kubelet {
	if !s.Report.CountsAt(now) {
		return nil
	}
	return s.Report.Kubelet
}

// KubeletDigests has a digest of the value of each key that a KubeletConfiguration sets.
type KubeletDigests map[string]string

// KubeletConfig is what the rules read of a KubeletConfiguration.
type KubeletConfig struct {
	Digests        KubeletDigests
	Gates          map[string]bool
	AllowsCgroupV1 bool
}

// ErrTooLarge is for a text that is not parsed, because the parser's memory can reach 200 times its input.
var ErrTooLarge = fmt.Errorf("it is over %d KiB", kubeadmconfig.MaxBytes>>10)

// ReadKubeletConfig reads a KubeletConfiguration as kubeadm does, which passes over unknown keys.
func ReadKubeletConfig(document string) (KubeletConfig, error) {
	if len(document) > kubeadmconfig.MaxBytes {
		return KubeletConfig{}, ErrTooLarge
	}
	config, err := decodeKubeletConfig(document)
	if err != nil {
		return KubeletConfig{}, errors.New(strings.TrimPrefix(yamlguard.Cause(err), "json: "))
	}
	if config.GroupVersionKind() != kubeletv1beta1.SchemeGroupVersion.WithKind("KubeletConfiguration") {
		return KubeletConfig{}, errors.New("it holds no KubeletConfiguration")
	}
	read := KubeletConfig{Digests: KubeletDigests{}, Gates: config.FeatureGates}
	read.AllowsCgroupV1 = config.FailCgroupV1 != nil && !*config.FailCgroupV1
	// kubeadm writes out keys that have no value, so those must count as not set.
	unset := encodedKeys(&kubeletv1beta1.KubeletConfiguration{TypeMeta: config.TypeMeta})
	for key, value := range encodedKeys(config) {
		if !bytes.Equal(value, unset[key]) {
			sum := sha256.Sum256(value)
			read.Digests[key] = hex.EncodeToString(sum[:4])
		}
	}
	return read, nil
}

func decodeKubeletConfig(document string) (*kubeletv1beta1.KubeletConfiguration, error) {
	if err := yamlguard.CheckAliases(document); err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		return nil, err
	}
	config := &kubeletv1beta1.KubeletConfiguration{}
	return config, utiljson.Unmarshal(converted, config)
}

func encodedKeys(config *kubeletv1beta1.KubeletConfiguration) (keys map[string]json.RawMessage) {
	// What was decoded from JSON can be encoded and decoded again.
	data, _ := json.Marshal(config)
	_ = json.Unmarshal(data, &keys)
	return keys
}
