"""The entry point and the one error boundary."""

import atexit
import gc
import signal
import sys
from importlib import import_module

from skillmend.hooks import HOOKS, run_hook
from skillmend_core.errors import SkillmendError

# Each verb is `command` in commands/VERB.py. Only the one asked for is imported.
VERBS = {
    "demo": "Run a whole night on a bundled sample.",
    "report": "Show which skills fail, and where. Needs no model.",
    "run": "Reflect on every unread log, then triage.",
    "status": "Show what is open, who it waits for, and what it cost.",
    "reflect": "Turn the trouble in logs into issues.",
    "file": "File a finding in one line.",
    "triage": "Turn open issues into pull requests.",
    "review": "Run the gates on a pull request, a ref or uncommitted work.",
    "eval": "Run the kept tests on the present text.",
    "scan": "Look for credentials and other leaks.",
    "lint": "Check skills, commands, agents and instructions. Needs no model.",
    "trim": "Open a pull request that shrinks a skill.",
    "init": "Set up a repository.",
    "doctor": "Check the set-up.",
    "schedule": "Run every night.",
    "plan": "List tonight's work as a GitHub Actions matrix.",
    "step": "Take one step of a handoff task, in its sandbox.",
    "hook": "Entry points for an agent's hooks.",
}


def main() -> None:
    # Imports and parsers make many objects and few cycles, and none needs collecting at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # By default SIGTERM skips every `finally`, and so leaves worktrees and child processes.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        match sys.argv[1:]:
            case ["hook", name, *args] if name in HOOKS and "--help" not in args:
                sys.exit(run_hook(name, args))
            case args:
                _dispatch(args)
    except (SkillmendError, OSError) as error:
        from skillmend.output import report_error

        report_error(str(error), as_json="--json" in sys.argv)
        sys.exit(getattr(error, "exit_code", SkillmendError.exit_code))


def _dispatch(args: list[str]) -> None:
    import click

    from skillmend.runs.failures import tell_failures

    class Verbs(click.Group):
        def list_commands(self, ctx: click.Context) -> list[str]:
            """In our own order, and not the alphabet's."""
            return list(self.commands)

        def invoke(self, ctx: click.Context) -> object:
            try:
                return super().invoke(ctx)
            except (KeyboardInterrupt, click.Abort) as stop:
                # At a prompt, click raises its own error for an interrupt.
                if not any(isinstance(e, KeyboardInterrupt) for e in (stop, stop.__context__)):
                    raise
                # Click would exit with 1, which is a verdict.
                sys.exit(128 + signal.SIGINT)

    # What a step prints is read by the agent under test.
    if args[:1] != ["step"]:
        tell_failures()
    verbs = Verbs(help="Find where a skill let its user down, and mend it with evidence.")
    click.version_option(package_name="skillmend", message="skillmend %(version)s")(verbs)
    for verb, summary in VERBS.items():
        if args[:1] == [verb]:
            verbs.add_command(import_module(f"skillmend.commands.{verb}").command, verb)
        else:
            verbs.add_command(click.Command(verb, short_help=summary))
    verbs(args, prog_name="skillmend")
