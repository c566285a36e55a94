# Written by `skillmend init`. It runs the gates on a pull request that touches a skill, command, agent or instructions file.
name: skillmend review

on:
  pull_request:
    paths:
      - "**/SKILL.md"
      - "**/AGENTS.md"
      - "**/CLAUDE.md"
      - "**/GEMINI.md"
      - "**/.claude/commands/**"
      - "**/.claude/agents/**"
      - "agents/**"
      - "skills/**"
  workflow_dispatch:
    inputs:
      pull_request:
        description: The pull request's number
        type: number
        required: true

permissions: {}

concurrency:
  group: skillmend-review-${{ github.event.pull_request.number || inputs.pull_request }}
  cancel-in-progress: true

env:
  MODEL: "claude"

jobs:
  review:
    name: Review
    if: github.event_name == 'workflow_dispatch' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      issues: read # the findings that a fix names
      pull-requests: write # the review's comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] The default branch's copy, never a pull request's.
        with:
          model: ${{ env.MODEL }}
      - name: Review
        env:
          GITHUB_TOKEN: ${{ secrets.SKILLMEND_TOKEN || github.token }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          NUMBER: ${{ github.event.pull_request.number || inputs.pull_request }}
        run: skillmend review "$NUMBER" --post --model "$MODEL"

  # A fork's run has no keys and may not comment. For the rest, a maintainer starts this by hand.
  partial:
    name: Partial review (lint and scan)
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: read # where its commits are
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] The default branch's copy, never a pull request's.
        with:
          model: none
      - name: Lint and scan
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: skillmend review "$NUMBER" --model none
