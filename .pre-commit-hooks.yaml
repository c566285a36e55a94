# The `--` keeps a file's name from being read as an option.
- id: skillmend-scan
  name: skillmend scan
  description: Look for credentials, home folders, internal hosts, addresses and private words.
  entry: skillmend scan --
  language: python
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]

# A skill's links and allowed-tools depend on files that the commit may not touch.
- id: skillmend-lint
  name: skillmend lint
  description: Check that each skill loads, and that its links and allowed-tools hold.
  entry: skillmend lint
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
