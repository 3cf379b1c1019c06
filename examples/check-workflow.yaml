# A GitHub workflow that shows certlatch's findings on the lines of a pull request. Copy it to .github/workflows.
name: certlatch

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      # Use the image that you released, and the release that you run. Add --cluster if the repository has node-named etcd paths.
      - uses: docker://registry.example.com/team/certlatch:0.5.0
        with:
          args: check . --release 1.34 --output github
