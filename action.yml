name: Set up skillmend
description: Installs skillmend, its sandbox, and the agent CLI that its model needs, for the job's later steps.

# It runs no verb itself, so that no token or key is in reach while packages are installed.
inputs:
  model:
    description: The --model that later steps will use. For claude, codex or gemini, that CLI is installed.
    default: none

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        version: 0.14.0
        enable-cache: false
    - name: Install the sandbox
      shell: bash
      # Without a sandbox nothing is executed, and fixes say that they are unproven.
      run: | # zizmor: ignore[adhoc-packages] The version is pinned.
        install() {
          if [ "$RUNNER_OS" = macOS ]; then
            npm install --silent --no-audit --no-fund --global @anthropic-ai/sandbox-runtime@0.0.78
            return
          fi
          hash bwrap socat 2>/dev/null ||
            { sudo -n apt-get update -qq && sudo -n apt-get install -qq --yes bubblewrap socat; } ||
            return
          # Ubuntu 24.04 forbids user namespaces. A self-hosted runner's settings are left alone.
          restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ] && grep -qsx 1 "$restriction"; then
            sudo -n sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
          fi
        }
        install || echo "::warning::The sandbox could not be installed, so no fix can be proven."
    - name: Install skillmend
      shell: bash
      env:
        MODEL: ${{ inputs.model }}
      run: | # zizmor: ignore[github-env,adhoc-packages] The folder is new, and each CLI is pinned.
        tools="$RUNNER_TEMP/skillmend"
        extras=notify
        cli=
        case "${MODEL,,}" in
          api:*) extras=api,notify ;;
          claude | claude:*) cli=@anthropic-ai/claude-code@2.1.358 ;;
          codex | codex:*) cli=@openai/codex@0.177.4 ;;
          gemini | gemini:*) cli=@google/gemini-cli@0.72.0 ;;
        esac
        cd "$GITHUB_ACTION_PATH"
        UV_TOOL_DIR="$tools/python" UV_TOOL_BIN_DIR="$tools/bin" \
          uv tool install --quiet --python '>=3.11' --constraints constraints.txt ".[$extras]"
        if [ -n "$cli" ]; then
          # npm 12 skips install scripts unless they are allowed, and Claude Code needs its own.
          npm install --silent --no-audit --no-fund --global --prefix "$tools" \
            --allow-scripts="${cli%@*}" "$cli"
        fi
        echo "$tools/bin" >> "$GITHUB_PATH"
