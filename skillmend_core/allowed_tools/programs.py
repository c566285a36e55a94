"""What is known of programs, for judging which commands may be pre-approved."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _commands(text: str) -> frozenset[tuple[str, ...]]:
    """Each line is a prefix, a colon, and the words that may follow it."""
    rows = (line.split(":") for line in text.strip().splitlines())
    return frozenset((*start.split(), word) for start, ends in rows for word in ends.split())


# Claude Code runs these without asking, unless they write to a file.
UNASKED = _set("""
    cd echo printf pwd true false : test [ [[ exit ls cat head tail wc grep which
    sort uniq tr cut basename dirname sleep uname
""")

# Recent versions of Claude Code run these without asking too. Older ones ask.
READ_ONLY = _commands("""
    : date jq find rg diff stat whoami
    git: status log diff show blame describe shortlog rev-parse ls-files merge-base
    git branch: --show-current
    git remote: -v
    git tag: -l
    git stash: list
    git worktree: list
    sed: -n
    node: --version
    python3: --version
""")

# Any arguments may follow these.
OPEN_ENDED = _commands("""
    : jq date basename dirname realpath stat du df uname tr cut diff cmp nl sleep mkdir mktemp
    : pytest mypy pyright flake8 pylint black isort eslint prettier tsc jest shellcheck hadolint
    : markdownlint yamllint actionlint gofmt rustfmt rubocop rspec phpunit sha256sum
    git: status diff log show blame add commit describe shortlog rev-parse rev-list merge-base
    git: ls-files ls-tree cat-file check-ignore diff-tree show-ref for-each-ref
    git stash: list show
    git worktree: list
    git remote: get-url
    gh pr: view list diff checks status
    gh issue: view list status
    gh run: view list watch
    gh repo: view list
    gh release: view list
    gh workflow: view list
    gh label: list
    gh search: issues prs code commits repos
    glab mr: view list diff
    glab issue: view list
    npm: test ls outdated view
    pnpm: test list outdated lint build typecheck
    yarn: test lint build typecheck
    bun: test
    cargo: test check build clippy fmt doc tree metadata
    go: fmt version doc
    dotnet: test build format
    swift: test build
    mix: test format compile
    ruff: check format
    vitest: run
    pip: list show freeze check
    docker: ps images logs
    docker compose: ps logs
    terraform: validate fmt
    helm: lint list status
    kubectl: version explain top logs
""")
# `PROGRAM run SCRIPT` runs a script of the project. Arguments may follow one that only checks.
SCRIPT_RUNNERS = _set("npm pnpm yarn")
CHECKING_SCRIPTS = _set("test tests lint build check typecheck type-check format fmt coverage e2e")

# These programs do too many things to trust a verb that is not listed here or above.
# Some of each verb's options destroy or run other programs, so only an exact command is safe.
EXACT_ONLY = _commands("""
    git: fetch branch tag remote grep ls-remote --version
    gh auth: status
    npm: ci audit run --version
    pnpm: run audit
    yarn: run audit
    cargo: bench audit --version
    go: test build vet list
    go mod: tidy verify download
    uv: lock sync
    docker: version info build
    terraform: plan init version
    kubectl: get describe diff
    helm: template
""")
MANY_VERBED = _set("""
    git gh glab npm pnpm yarn bun cargo go uv pip pip3 docker terraform kubectl helm dotnet swift
    mix
""")

# Shells, interpreters, wrappers and runners, network clients, and programs that destroy.
# A version at the end of the name, as in python3.12, is left off.
NEVER = _set("""
    sh bash zsh dash ksh csh tcsh fish ash nu xonsh pwsh powershell cmd wsl busybox eval exec
    source . command builtin alias trap export declare set unset
    python pythonw py pypy ipython jupyter node nodejs deno tsx ts-node ruby irb perl php lua
    luajit r rscript julia java jshell groovy scala kotlin osascript tclsh expect awk gawk mawk
    sed ed ex vi vim nvim emacs less man gdb lldb elixir iex erl ghci runghc octave matlab
    env xargs sudo su doas pkexec runuser nohup nice ionice time timeout watch setsid stdbuf flock
    chroot nsenter unshare strace ltrace script screen tmux parallel at crontab find fd entr open
    xdg-open npx pnpx bunx uvx pipx poetry pipenv pdm hatch rye pixi conda mamba micromamba bundle
    gem composer direnv dotenv cross-env mise asdf nix nix-shell xcrun corepack concurrently
    torchrun mpirun mpiexec accelerate valgrind perf hyperfine tcpdump tshark wireshark mitmproxy
    mitmdump nmap argocd flux
    nodemon podman nerdctl docker-compose vagrant ansible ansible-playbook claude codex gemini
    ssh scp sftp rsync rclone curl wget http https xh nc ncat netcat socat telnet ftp lftp tftp
    mail sendmail mutt ngrok openssl dig nslookup twine aws gcloud gsutil az oc heroku vercel
    netlify fly flyctl firebase wrangler serverless pulumi tofu terragrunt cdk sam hg svn jj
    psql mysql mariadb sqlite mongo mongosh redis-cli dropdb dropuser pg_restore
    rm rmdir unlink shred srm trash rimraf del dd mv cp ln tee truncate install patch tar unzip
    chmod chown chgrp kill pkill killall mkfs fdisk parted wipefs mount umount shutdown reboot halt
    poweroff systemctl service launchctl iptables userdel passwd apt apt-get dpkg yum dnf apk brew
    printenv security op pass vault gpg
""")
# In a program's name or in its arguments, these tell of harm whatever the program is.
HARMFUL_WORDS = _set("""
    rm rmi del delete remove destroy drop purge prune wipe erase nuke clean cleanup clear flush
    reset revert rollback restore overwrite truncate teardown down downgrade kill stop terminate
    restart uninstall install force hard push publish unpublish release deploy ship promote apply
    upload send post put migrate merge prod production live exec eval shell sudo
    sync enable disable register revoke rotate evict expire unset discard cancel close scale drain
    secret secrets token tokens password credential credentials login
""")
