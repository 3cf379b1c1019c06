version: 2
updates:
  # The modules under test/k3s pin old libraries on purpose.
  - package-ecosystem: gomod
    directories: [/, /test/schemas]
    schedule: {interval: weekly}
    groups:
      kubernetes:
        patterns: ["k8s.io/*", "sigs.k8s.io/*"]
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: weekly}
