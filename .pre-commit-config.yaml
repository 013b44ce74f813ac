default_install_hook_types: [pre-commit, pre-push]
repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make lint
        language: system
        pass_filenames: false
        stages: [pre-commit]
      - id: quick
        name: make quick
        entry: make quick
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-push]
