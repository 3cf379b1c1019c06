apiVersion: v2
name: certlatch
description: Admission webhook that guards kubeadm-config and the k3s and RKE2 serving Secrets
type: application
version: 0.5.0
appVersion: 0.5.0
kubeVersion: ">=1.24.0-0"
keywords: [admission, etcd, k3s, kubeadm, kubespray, rke2]
