# Written by `skillmend init`. It turns open findings into pull requests, and never merges.
name: skillmend nightly

on:
  schedule:
    - cron: "17 3 * * *" # UTC
  workflow_dispatch:

permissions: {}

concurrency:
  group: skillmend-nightly
  cancel-in-progress: false

env:
  MODEL: "claude"

jobs:
  plan:
    name: Plan
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      issues: read # the findings
      pull-requests: read # the open fixes
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] The default branch's copy, never a pull request's.
        with:
          model: none
      - name: List the skills that have work
        id: plan
        env:
          GITHUB_TOKEN: ${{ secrets.SKILLMEND_TOKEN || github.token }}
        run: |
          matrix=$(skillmend plan --json)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  triage:
    name: Triage ${{ matrix.skill }}
    needs: plan
    # GitHub fails a run whose matrix is empty.
    if: fromJSON(needs.plan.outputs.matrix).include[0]
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: write # the fixes' branches
      issues: write # each finding's outcome
      pull-requests: write # the fixes
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] The default branch's copy, never a pull request's.
        with:
          model: ${{ env.MODEL }}
      - name: Triage
        env:
          GITHUB_TOKEN: ${{ secrets.SKILLMEND_TOKEN || github.token }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SKILLMEND_NOTIFY: ${{ secrets.SKILLMEND_NOTIFY }}
          SKILL: ${{ matrix.skill }}
          FINDINGS: ${{ matrix.findings }}
          SHARE: ${{ matrix.share }}
        run: skillmend triage --model "$MODEL" --skill "$SKILL" --findings "$FINDINGS" --share "$SHARE"
