'api-endpoint-changed: another name': api-endpoint-changed.edb87c8b
'argument-removed: a flag': argument-removed.b69be5eb
'argument-unknown: a typo': argument-unknown.7c49373b
'config-ignored-field: an unknown key': config-ignored-field.e1b64361
'config-invalid-value: a URL with a user': config-invalid-value.0a3429ed
'config-invalid-value: a subnet': config-invalid-value.ca4248e1
'config-removed: deletion': config-removed.9c4cf9d5
'config-removed: immutable': config-removed.11effc5f
'config-unreadable: a boolean': config-unreadable.75688542
'config-unreadable: a duration': config-unreadable.2a0d021c
'config-unreadable: a field that looked like a key': config-unreadable.8888750f
'config-unreadable: a kind': config-unreadable.8ed3727b
'config-unreadable: a list': config-unreadable.18a7fc34
'config-unreadable: a list of arguments': config-unreadable.7ac2bf68
'config-unreadable: a mapping': config-unreadable.fa7c0465
'config-unreadable: a name in quotes': config-unreadable.fa6b93f9
'config-unreadable: a number': config-unreadable.8796adbf
'config-unreadable: a number in extraEnvs': config-unreadable.edb96ef4
'config-unreadable: a string': config-unreadable.f3b5c32a
'config-unreadable: a version': config-unreadable.6e0e3fee
'config-unreadable: a version that looked like a key': config-unreadable.b77679cc
'config-unreadable: an API version': config-unreadable.cd3e9c87
'config-unreadable: an endpoint': config-unreadable.c6d50e8e
'config-unreadable: bad JSON': config-unreadable.b954fb71
'config-unreadable: bad YAML': config-unreadable.b7b8c710
'config-unreadable: bad YAML on no line': config-unreadable.2294a252
'config-unreadable: empty text': config-unreadable.d0993f24
'config-unreadable: no API version': config-unreadable.ed42f49d
'config-unreadable: no text': config-unreadable.3fee59de
'encryption-dropped: the argument goes': encryption-dropped.a71bf054
'etcd-cert-key-mismatch: half a pair': etcd-cert-key-mismatch.cb9e7d0e
'etcd-cert-key-mismatch: no key, under a path that looked like one': etcd-cert-key-mismatch.018f5b77
'etcd-cert-node-specific: a node''s file in an argument': etcd-cert-node-specific.7aa283dc
'etcd-cert-node-specific: another node''s pair': etcd-cert-node-specific.0f4b5b70
'etcd-cert-node-specific: the founder''s for a shared name': etcd-cert-node-specific.430d048c
'etcd-data-dir-changed: another directory': etcd-data-dir-changed.bb34ae7c
'etcd-endpoints-lost: none': etcd-endpoints-lost.71b10c80
'etcd-file-unavailable: a CA that a node lacks': etcd-file-unavailable.38796751
'etcd-topology-changed: local etcd': etcd-topology-changed.2b8e5b70
'etcd-trust-changed: another CA': etcd-trust-changed.41cf5d94
'feature-gate-misplaced: a component''s gate': feature-gate-misplaced.2ed84cfc
'file-not-mounted: an audit policy': file-not-mounted.07208a47
'network-identity-changed: another Service range': network-identity-changed.c7393d10
'node-specific-address: a node''s address': node-specific-address.44f566af
'serving-cert-broken: a broken pair': serving-cert-broken.1f0fdf4b
'serving-cert-broken: an expired certificate': serving-cert-broken.d1eb7f33
'serving-cert-churn: a sixth': serving-cert-churn.26440685
'serving-cert-contested: a third pair': serving-cert-contested.1ee525f0
'serving-cert-expiring: expired': serving-cert-expiring.1d30a38f
'serving-cert-replay: the first of five': serving-cert-replay.f60f7b2e
'serving-issuer-changed: another CA': serving-issuer-changed.eef7d36e
'serving-san-bloat: 101 names': serving-san-bloat.d3937f20
'serving-san-dropped: a built-in name': serving-san-dropped.21dd5430
'serving-san-invalid: a URL': serving-san-invalid.62357577
'serving-san-invalid: a name that looked like a key': serving-san-invalid.91640688
'serving-san-missing: a static certificate': serving-san-missing.f8f54fe4
'serving-san-unsigned: a name by hand': serving-san-unsigned.eb33bace
'serving-wildcard-skew: a wildcard': serving-wildcard-skew.d48db231
'version-skew: lowered': version-skew.caf05bee
