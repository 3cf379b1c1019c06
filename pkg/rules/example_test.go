package rules_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/pkg/rules"
	"github.com/certlatch/certlatch/pkg/rules/facts"
	"github.com/certlatch/certlatch/pkg/rules/node"
)

const clusterConfiguration = `
apiVersion: kubeadm.k8s.io/v1beta4
etcd:
  external:
    endpoints: [https://198.51.100.10:2379]
    certFile: /etc/ssl/etcd/ssl/node-master02.pem
    keyFile: /etc/ssl/etcd/ssl/node-master02-key.pem
    caFile: /etc/ssl/etcd/ssl/ca.pem
`

func ExampleEvaluate() {
	var assembler facts.Assembler
	for _, name := range []string{"master01", "master02"} {
		labels := map[string]string{"node-role.kubernetes.io/control-plane": ""}
		assembler.AddNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	}
	write := rules.Write{Proposed: rules.FromConfigMap(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig},
		Data:       map[string]string{"ClusterConfiguration": clusterConfiguration},
	})}

	for _, result := range rules.Evaluate(rules.DefaultPolicy(), write, rules.Cluster{Facts: assembler.Facts()}, time.Now()) {
		fmt.Println(result.Action, result.Rule, result.Field, "=>", result.Repair.To)
	}
	// Output:
	// deny etcd-cert-node-specific etcd.external.certFile => /etc/ssl/etcd/ssl/node-master01.pem
	// deny etcd-cert-node-specific etcd.external.keyFile => /etc/ssl/etcd/ssl/node-master01-key.pem
}

func ExampleEvaluateNodeFiles() {
	snapshot, err := node.NewSnapshot(clusterConfiguration)
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range snapshot.Config.Files() {
		snapshot.Files[file.Value] = node.File{Absence: "is missing"}
	}

	for _, finding := range rules.EvaluateNodeFiles(rules.DefaultPolicy(), snapshot, time.Now()).Results.Problems().Worded() {
		fmt.Println(finding.Action, finding.Rule, finding.Field)
	}
	// Output:
	// deny etcd-file-missing etcd.external.caFile
	// deny etcd-file-missing etcd.external.certFile
}

func kubeadmConfig(text string) *rules.Object {
	return rules.FromConfigMap(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: rules.KubeadmConfig},
		Data:       map[string]string{"ClusterConfiguration": text},
	})
}

// twoNodes is a cluster that master01 founded.
func twoNodes() facts.Facts {
	var assembler facts.Assembler
	founded := metav1.Now()
	for _, name := range []string{"master01", "master02"} {
		labels := map[string]string{"node-role.kubernetes.io/control-plane": ""}
		assembler.AddNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, CreationTimestamp: founded}})
	}
	assembler.AddClusterInfo(founded)
	return assembler.Facts()
}

func ExampleEvaluateCluster() {
	state := rules.ClusterState{Facts: twoNodes(), Objects: []*rules.Object{kubeadmConfig(clusterConfiguration)}}
	assessment := rules.EvaluateCluster(rules.DefaultPolicy(), state, time.Now())
	for _, finding := range assessment.Results.Problems().Worded() {
		fmt.Println(finding.Action, finding.Object, finding.Rule)
	}
	for _, gap := range assessment.NotChecked {
		fmt.Println("not checked:", gap.Subject)
	}
	// Output:
	// deny kubeadm-config etcd-cert-node-specific
	// not checked: master01, master02
}

func ExamplePlanLatch() {
	upload := rules.Write{
		Stored:   kubeadmConfig(strings.ReplaceAll(clusterConfiguration, "master02", "master01")),
		Proposed: kubeadmConfig(clusterConfiguration),
		Writer:   rules.Writer{Manager: rules.KubeadmManager},
	}
	for _, repair := range rules.PlanLatch(rules.DefaultPolicy(), upload, twoNodes(), time.Now()).Repairs {
		fmt.Println(repair.Field, "stays", repair.To)
	}
	// Output:
	// etcd.external.certFile stays /etc/ssl/etcd/ssl/node-master01.pem
	// etcd.external.keyFile stays /etc/ssl/etcd/ssl/node-master01-key.pem
}
