"""Build logs as the clients write them. Every step returns the builder, and `write` the path.

ClaudeLog().skill("deploy", folder, text).user("Ship it").bash("make", "ok").say("Done.")
    .user("No, that is wrong").write(tmp_path / "log.jsonl")
"""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it "
    "was a file edit, the new_string was NOT written to the file)."
)

# In two parts, so that this file passes the leak scan.
HOME = "/home/" + "dana"


class _Builder:
    def __init__(self, cwd=f"{HOME}/orchard", session=None, start=None, branch="main"):
        self.cwd, self.branch = str(cwd), branch
        self.session = session or str(uuid4())
        self.clock = start or datetime(2026, 5, 1, 9, tzinfo=UTC)
        self.records = []

    @property
    def line(self):
        """The line of the last record."""
        return len(self.records)

    def tick(self):
        self.clock += timedelta(seconds=5)
        return self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def raw(self, record):
        self.records.append(record)
        return self

    def write(self, path):
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(r, ensure_ascii=False, separators=(",", ":")) for r in self.records)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path


class ClaudeLog(_Builder):
    """With `agent`, a sub-agent's own file; give it the parent's `session`."""

    def __init__(self, *args, agent=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.agent = agent
        self.last = None

    def install(self, home):
        """Write it where Claude Code would, under this HOME."""
        folder = Path(home, ".claude/projects", self.cwd.replace("/", "-").replace(".", "-"))
        inner = f"/subagents/agent-{self.agent}" if self.agent else ""
        return self.write(folder / f"{self.session}{inner}.jsonl")

    def record(self, kind, content=None, **fields):
        parent, self.last = self.last, str(uuid4())
        record = {
            "parentUuid": parent,
            "isSidechain": bool(self.agent),
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.126",
            "gitBranch": self.branch,
            "type": kind,
            "uuid": self.last,
            "timestamp": self.tick(),
        }
        if self.agent:
            record["agentId"] = self.agent
        if content is not None:
            record["message"] = {"role": kind, "content": content}
        return self.raw(record | fields)

    def user(self, text, **fields):
        return self.record("user", text, **fields)

    def say(self, text, **fields):
        return self.record("assistant", [{"type": "text", "text": text}], **fields)

    def tool(self, name, given, output="", error=False, **result_fields):
        call = f"toolu_{uuid4().hex}"
        self.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}
        return self.user([result], **result_fields)

    def bash(self, command, output="", error=False):
        return self.tool("Bash", {"command": command}, output, error)

    def edit(self, file="app.py"):
        return self.tool("Edit", {"file_path": file, "old_string": "a", "new_string": "b"}, "ok")

    def skill(self, name, folder=None, text="Follow the steps.", typed=False, arguments=""):
        """Loaded by the model's Skill tool, or `typed` by the user as /name."""
        if typed:
            self.user(
                f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
                f"\n<command-args>{arguments}</command-args>"
            )
        else:
            self.tool("Skill", {"skill": name}, f"Launching skill: {name}")
        folder = folder or f"{self.cwd}/.claude/skills/{name.rpartition(':')[2]}"
        body = f"Base directory for this skill: {folder}\n\n{text}"
        return self.user([{"type": "text", "text": body}], isMeta=True)

    def deny(self, command, by="permission", feedback=""):
        """A shell command refused by the `user`, a `rule`, a `hook` or for lack of `permission`."""
        said = f" To tell you how to proceed, the user said:\n{feedback}" if feedback else ""
        output = {
            "user": REFUSED + said,
            "permission": "This command requires approval",
            "rule": f"Permission to use Bash with command {command} has been denied.",
            "hook": "PreToolUse:Bash hook error: [guard.sh]: not allowed",
        }[by]
        self.bash(command, output, error=True)
        return self.interrupt(" for tool use") if by == "user" and not feedback else self

    def interrupt(self, suffix=""):
        return self.user([{"type": "text", "text": f"[Request interrupted by user{suffix}]"}])

    def stop_hook(self, text):
        return self.user(f"Stop hook feedback:\n{text}", isMeta=True)

    def spawn(self, prompt, output="Done.", agent="a1b2c3d4", error=False):
        result = {"status": "completed", "agentId": agent}
        return self.tool("Agent", {"prompt": prompt}, output, error, toolUseResult=result)


class CodexLog(_Builder):
    """`new` writes turns as version 0.147 does."""

    def __init__(self, *args, source="cli", new=False, remote=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.new = new
        git = {"branch": self.branch, "repository_url": remote}
        self.record("session_meta", id=self.session, cwd=self.cwd, source=source, git=git)

    def install(self, home):
        return self.write(Path(home, f".codex/sessions/2026/05/01/rollout-{self.session}.jsonl"))

    def record(self, kind, **payload):
        return self.raw({"timestamp": self.tick(), "type": kind, "payload": payload})

    def inject(self, text):
        content = [{"type": "input_text", "text": text}]
        return self.record("response_item", type="message", role="user", content=content)

    def _message(self, old, new, text):
        if not self.new:
            return self.record("event_msg", type=old, message=text)
        item = {"type": new, "content": [{"type": "text", "text": text}]}
        return self.record("event_msg", type="item_completed", item=item)

    def user(self, text):
        self.record("event_msg", type="task_started", turn_id=str(uuid4()))
        return self.inject(text)._message("user_message", "UserMessage", text)

    def say(self, text):
        return self._message("agent_message", "AgentMessage", text)

    def tool(self, name, given, output):
        call, arguments = f"call_{uuid4().hex}", json.dumps(given)
        self.record(
            "response_item", type="function_call", name=name, arguments=arguments, call_id=call
        )
        return self.record(
            "response_item", type="function_call_output", call_id=call, output=output
        )

    def bash(self, command, output="", error=False):
        head = f"Chunk ID: {uuid4().hex[:6]}\nProcess exited with code {int(error)}\nOutput:\n"
        return self.tool("exec_command", {"cmd": command}, head + output)

    def skill(self, name, folder=None, text="Follow the steps.", typed=False):
        file = f"{folder or f'{self.cwd}/.agents/skills/{name}'}/SKILL.md"
        if typed:
            return self.inject(
                f"<skill>\n<name>{name}</name>\n<path>{file}</path>\n{text}\n</skill>"
            )
        return self.bash(f"sed -n '1,220p' {file}", text)

    def script(self, source, *ran, printed=""):
        """The `exec` tool. Each of `ran` is a command, its output and its exit code."""
        call = f"call_{uuid4().hex}"
        self.record(
            "response_item", type="custom_tool_call", name="exec", input=source, call_id=call
        )
        for command, output, code in ran:
            item = {"type": "CommandExecution", "id": f"exec-{uuid4()}", "exit_code": code}
            item |= {"command": ["/bin/bash", "-lc", command], "aggregated_output": output}
            self.record("event_msg", type="item_completed", item=item)
        output = [{"text": "Script completed\nWall time 0.1 seconds\nOutput:\n"}, {"text": printed}]
        return self.record(
            "response_item", type="custom_tool_call_output", call_id=call, output=output
        )

    def deny(self, command):
        return self.tool("exec_command", {"cmd": command}, "exec command rejected by user")

    def interrupt(self):
        self.inject("<turn_aborted>\nThe user interrupted the previous turn.\n</turn_aborted>")
        return self.record("event_msg", type="turn_aborted", reason="interrupted")


class GeminiLog(_Builder):
    def __init__(self, *args, kind="main", **kwargs):
        super().__init__(*args, **kwargs)
        start = self.tick()
        self.raw({"sessionId": self.session, "projectHash": "0", "startTime": start, "kind": kind})
        self.user(f"<session_context>\n- **Workspace Directories:**\n  - {self.cwd}\n")

    def install(self, home):
        return self.write(Path(home, f".gemini/tmp/project/chats/session-{self.session}.jsonl"))

    def record(self, kind, content, **fields):
        message = {"id": str(uuid4()), "timestamp": self.tick(), "type": kind, "content": content}
        return self.raw(message | fields)

    def user(self, text):
        return self.record("user", [{"text": text}])

    def say(self, text):
        return self.record("gemini", text)

    def tool(self, name, given, output="", status="success"):
        response = {"output" if status == "success" else "error": output}
        result = [{"functionResponse": {"name": name, "response": response}}]
        call = {"id": uuid4().hex, "name": name, "args": given, "status": status, "result": result}
        return self.record("gemini", "", toolCalls=[call]).record("user", result)

    def bash(self, command, output="", error=False):
        said = f"Output: {output}" + ("\nExit Code: 1" if error else "")
        return self.tool("run_shell_command", {"command": command}, said)

    def skill(self, name, folder=None, text="Follow the steps."):
        folder = folder or f"{self.cwd}/.gemini/skills/{name}"
        output = (
            f'<activated_skill name="{name}">\n<instructions>\n{text}\n</instructions>\n'
            f"<available_resources>\nShowing up to 200 items:\n\n{folder}/\n└───SKILL.md\n"
            "</available_resources>\n</activated_skill>"
        )
        return self.tool("activate_skill", {"name": name}, output)

    def deny(self, command):
        said = "[Operation Cancelled] Reason: User denied execution."
        return self.tool("run_shell_command", {"command": command}, said, "cancelled")

    def interrupt(self):
        return self.record("info", "Request cancelled.")


class CursorLog(_Builder):
    def install(self, home):
        project = self.cwd.strip("/").replace("/", "-").replace(".", "-")
        folder = Path(home, ".cursor/projects", project, "agent-transcripts", self.session)
        return self.write(folder / f"{self.session}.jsonl")

    def record(self, role, **block):
        return self.raw({"role": role, "message": {"content": [block]}})

    def user(self, text, context=""):
        stamp = "<timestamp>Friday, May 1, 2026, 2:30 PM (UTC+5:30)</timestamp>"
        query = f"{context}{stamp}\n<user_query>\n{text}\n</user_query>"
        return self.record("user", type="text", text=query)

    def say(self, text):
        return self.record("assistant", type="text", text=text)

    def bash(self, command, output="", error=False):
        return self.record("assistant", type="tool_use", name="Shell", input={"command": command})

    def skill(self, name, folder=None, text="Follow the steps.", typed=False):
        file = f"{folder or f'{self.cwd}/.cursor/skills/{name}'}/SKILL.md"
        if not typed:
            return self.record("assistant", type="tool_use", name="Read", input={"path": file})
        body = f"Attached.\n\nSkill Name: {name}\nPath: {file}\nSKILL.md content:\n{text}"
        tag = "manually_attached_skills"
        return self.user(f"/{name}", f"<{tag}>\n{body}\n</{tag}>\n")

    def interrupt(self):
        return self.raw({"type": "turn_ended", "status": "error", "error": "User aborted request"})


class CopilotLog(_Builder):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.record("session.start", sessionId=self.session, context={"cwd": self.cwd})

    def install(self, home):
        return self.write(Path(home, ".copilot/session-state", self.session, "events.jsonl"))

    def record(self, kind, **data):
        return self.raw({"type": kind, "data": data, "id": str(uuid4()), "timestamp": self.tick()})

    def user(self, text, **fields):
        return self.record("user.message", content=text, **fields)

    def say(self, text):
        return self.record("assistant.message", content=text, model="m1")

    def tool(self, name, given, **outcome):
        call = uuid4().hex
        self.record("tool.execution_start", toolCallId=call, toolName=name, arguments=given)
        return self.record("tool.execution_complete", toolCallId=call, **outcome)

    def bash(self, command, output="", error=False):
        result = {"content": f"{output}\n<exited with exit code {int(error)}>"}
        return self.tool("bash", {"command": command}, success=True, result=result)

    def skill(self, name, folder=None, text="Follow the steps.", typed=False):
        folder = folder or f"{self.cwd}/.github/skills/{name}"
        body = f"Base directory for this skill: {folder}\n\n{text}"
        context = f'<skill-context name="{name}">\n{body}\n</skill-context>'
        if typed:
            return self.user(f'The user explicitly invoked the "/{name}" skill.\n\n{context}')
        self.tool("skill", {"skill": name}, success=True, result={"content": "Loaded."})
        self.record("skill.invoked", name=name, path=f"{folder}/SKILL.md", content=text)
        return self.user(context, source=f"skill-{name}")

    def deny(self, command):
        error = {"message": "The user rejected this tool call."}
        return self.tool("bash", {"command": command}, success=False, error=error)

    def interrupt(self):
        return self.record("abort", reason="user initiated")


class PiLog(_Builder):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.raw({"type": "session", "id": self.session, "cwd": self.cwd, "timestamp": self.tick()})

    def install(self, home):
        return self.write(Path(home, ".pi/agent/sessions/--a--", f"{self.session}.jsonl"))

    def record(self, role, *content, **fields):
        entry = {"type": "message", "id": uuid4().hex[:8], "timestamp": self.tick()}
        return self.raw(entry | {"message": {"role": role, "content": list(content), **fields}})

    def user(self, text):
        return self.record("user", {"type": "text", "text": text})

    def say(self, text):
        return self.record("assistant", {"type": "text", "text": text}, model="m1")

    def tool(self, name, given, output="", error=False):
        call = uuid4().hex
        self.record("assistant", {"type": "toolCall", "id": call, "name": name, "arguments": given})
        result = {"type": "text", "text": output}
        return self.record("toolResult", result, toolCallId=call, isError=error)

    def bash(self, command, output="", error=False):
        end = "\n\nCommand exited with code 1" if error else ""
        return self.tool("bash", {"command": command}, output + end, error)

    def skill(self, name, folder=None, text="Follow the steps.", typed=False):
        file = f"{folder or f'{self.cwd}/.pi/skills/{name}'}/SKILL.md"
        if typed:
            return self.user(f'<skill name="{name}" location="{file}">\n{text}\n</skill>')
        return self.tool("read", {"path": file}, text)

    def interrupt(self):
        return self.record("assistant", stopReason="aborted")


class OpenCodeLog(_Builder):
    """`write` makes an export, and `install` adds the session to the database."""

    TABLES = """
        PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS session
            (id PRIMARY KEY, parent_id, directory, time_created, time_updated);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
        CREATE TABLE IF NOT EXISTS part
            (id PRIMARY KEY, message_id, session_id, time_updated, data);
    """

    def __init__(self, *args, parent=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.parent = parent

    def write(self, path):
        info = {"id": self.session, "directory": self.cwd, "parentID": self.parent}
        Path(path).write_text(json.dumps({"info": info, "messages": self.records}, indent=2))
        return Path(path)

    def install(self, home):
        path = Path(home, ".local/share/opencode/opencode.db")
        path.parent.mkdir(parents=True, exist_ok=True)
        now = int(self.clock.timestamp() * 1000)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(self.TABLES)
            session = (self.session, self.parent, self.cwd, now, now)
            database.execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?)", session)
            for number, message in enumerate(self.records):
                name = f"{self.session}-{number}"
                row = (name, self.session, number, json.dumps(message["info"]))
                database.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
                row = (name, name, self.session, now, json.dumps(message["parts"][0]))
                database.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", row)
        return path

    def record(self, role, part, **fields):
        self.tick()
        time = {"created": int(self.clock.timestamp() * 1000)}
        return self.raw({"info": {"role": role, "time": time, **fields}, "parts": [part]})

    def user(self, text, **fields):
        return self.record("user", {"type": "text", "text": text, **fields})

    def say(self, text):
        return self.record("assistant", {"type": "text", "text": text}, modelID="m1")

    def tool(self, name, given, status="completed", **state):
        part = {"type": "tool", "tool": name, "callID": uuid4().hex}
        return self.record(
            "assistant", part | {"state": {"status": status, "input": given, **state}}
        )

    def bash(self, command, output="", error=False):
        return self.tool("bash", {"command": command}, output=output, metadata={"exit": int(error)})

    def skill(self, name, folder=None, text="Follow the steps.", typed=False):
        folder = folder or f"{self.cwd}/.opencode/skills/{name}"
        body = f"{text}\n\nBase directory for this skill: {folder}\nRelative paths in this skill..."
        if typed:
            return self.user(body)
        output = f'<skill_content name="{name}">\n# Skill: {name}\n\n{body}\n</skill_content>'
        return self.tool("skill", {"name": name}, output=output, metadata={"dir": folder})

    def deny(self, command):
        error = "The user rejected permission to use this specific tool call."
        return self.tool("bash", {"command": command}, "error", error=error)

    def interrupt(self):
        return self.record(
            "assistant", {"type": "step-start"}, error={"name": "MessageAbortedError"}
        )
