package rules_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/test/fixture"
)

func TestTheManagerIsTheOwnerOfTheText(t *testing.T) {
	for fields, want := range map[string]string{
		`{"f:data":{".":{},"f:ClusterConfiguration":{}},"f:metadata":{}}`:           "kubeadm",
		`{"f:binaryData":{"f:other":{}},"f:data":{"f:ClusterConfiguration":{}}}`:    "kubeadm",
		`{"f:binaryData":{"f:ClusterConfiguration":{}}}`:                            "",
		`{"f:data":{"f:other":{}},"f:metadata":{"f:ClusterConfiguration":{}}}`:      "",
		`{"f:metadata":{"f:annotations":{"f:data":{"f:ClusterConfiguration":{}}}}}`: "",
		`{"f:data":{"f:ClusterConfiguration":`:                                      "",
		`[]`:                                                                        "",
		``:                                                                          "",
	} {
		configMap := fixture.KubeadmConfig(fixture.Kubespray("master01"))
		configMap.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "none"}, {Manager: "kubeadm", FieldsV1: metav1.NewFieldsV1(fields)}}
		if got := rules.FromConfigMap(configMap).Manager(); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
