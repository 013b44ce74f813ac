site_name: fairtrial
use_directory_urls: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, fenced_code]
nav:
  - index.md
  - Guides:
      - guides/table.md
      - guides/text.md
      - guides/llm.md
      - guides/datasets.md
      - guides/planning.md
      - guides/blind.md
      - guides/gate.md
      - guides/cluster.md
      - guides/reports.md
  - Evidence:
      - tests.md
      - calibration.md
      - speed.md
      - peers.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/learners.md
      - reference/formats.md
      - reference/json.md
      - reference/warnings.md
      - reference/limits.md
  - architecture.md
