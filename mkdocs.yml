site_name: fairtrial
use_directory_urls: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, fenced_code, {toc: {toc_depth: 3}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_section_style: list
nav:
  - index.md
  - Start here:
      - guides/results.md
      - guides/llm.md
      - guides/table.md
      - guides/reading.md
      - guides/doubts.md
  - More on learners:
      - guides/splits.md
      - guides/tuning.md
      - guides/decisions.md
      - guides/cluster.md
  - More on outputs, scores and votes:
      - guides/text.md
      - guides/structured.md
      - guides/repeats.md
      - guides/arena.md
      - guides/judges.md
      - guides/race.md
      - guides/datasets.md
  - Before and after a comparison:
      - guides/planning.md
      - guides/blind.md
      - guides/changes.md
      - guides/gate.md
      - guides/reports.md
  - Evidence:
      - tests.md
      - calibration.md
      - speed.md
      - peers.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/results.md
      - reference/methods.md
      - reference/stats.md
      - reference/learners.md
      - reference/formats.md
      - reference/json.md
      - reference/warnings.md
      - reference/limits.md
  - upgrading.md
  - architecture.md
