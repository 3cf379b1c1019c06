version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md. Each may import what is listed, and nothing else of ours.
    depguard:
      rules:
        vocabulary:
          files: ["**/internal/model/**", "**/internal/text/**", "!$test"]
          list-mode: lax
          deny: &ours
            - {pkg: github.com/certlatch/certlatch, desc: see the layers in docs/architecture.md}
          allow:
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/text
        engine:
          files: ["**/pkg/rules/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow: &engineAndVocabulary
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/text
            - github.com/certlatch/certlatch/pkg/rules
        rules:
          files: ["**/pkg/rules/internal/**", "**/pkg/rules/rule/**", "!**/ruletest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/certlatch/certlatch/pkg/rules$, desc: see the layers in docs/architecture.md}
        steps:
          files: ["**/pkg/rules/internal/remedy/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/text
            - github.com/certlatch/certlatch/pkg/rules/facts
            - github.com/certlatch/certlatch/pkg/rules/node
        records:
          files: ["**/pkg/rules/facts/**", "**/pkg/rules/node/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/text
            - github.com/certlatch/certlatch/pkg/rules/facts
        purity:
          files: ["**/pkg/rules/**", "**/internal/model/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: net/http, desc: the engine does no I/O}
            - {pkg: log, desc: the engine does no I/O}
        workflows:
          files: ["**/internal/check/**", "**/internal/scan/**", "**/internal/preflight/**", "**/internal/server/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/certlatch/certlatch/internal/admission
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/output
            - github.com/certlatch/certlatch/internal/scan
            - github.com/certlatch/certlatch/internal/source
            - github.com/certlatch/certlatch/internal/telemetry
            - github.com/certlatch/certlatch/internal/text
            - github.com/certlatch/certlatch/pkg/rules
        change:
          files: ["**/internal/change/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/certlatch/certlatch/internal/model
            - github.com/certlatch/certlatch/internal/output
            - github.com/certlatch/certlatch/internal/scan
            - github.com/certlatch/certlatch/internal/source
            - github.com/certlatch/certlatch/internal/text
            - github.com/certlatch/certlatch/pkg/rules
        input-and-output:
          files:
            - "**/internal/source/**"
            - "**/internal/admission/**"
            - "**/internal/output/**"
            - "**/internal/telemetry/**"
            - "!$test"
          list-mode: lax
          deny: *ours
          allow: *engineAndVocabulary
  exclusions:
    # Closing something that was only read, and printing to a terminal.
    presets: [std-error-handling]

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/certlatch/certlatch)]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
