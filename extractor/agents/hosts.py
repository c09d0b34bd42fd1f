"""One record for each agent: the text that it puts around a tool's output, and where it keeps its files.

How an agent is started or set up is in `extractor.integrations.agents`.
"""

import os
from typing import NamedTuple


class Folder(NamedTuple):
    variable: str = ""  # the environment variable that moves it
    default: str = ""

    @property
    def path(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(self.variable) or self.default))


class Hooks(NamedTuple):
    """How to find hooks of the user's that can change a tool's output. Only `files` are not regular expressions."""

    files: tuple[str, ...] = ()  # globs, in which HOME is the agent's home and PROJECT any folder above the current one
    event: str = ""  # the key that such hooks stand under in a JSON file
    code: str = ""  # what shows such a hook in any file
    earlier: str = ""  # those of the two above that are sure to run before our hook


class Host(NamedTuple):
    """Patterns are regular expressions for one line, unless they say otherwise."""

    name: str
    header: str = ""  # a line above the output
    label: str = ""  # words before the output's first line
    footer: str = ""  # a line below it
    notice: str = ""  # says that it truncated; searched for in lines that have one of NOTICE_WORDS
    failure: str = ""  # a header or a footer that gives a status other than 0
    reminders: tuple[str, ...] = ()  # the tags of blocks that it adds
    reply: str = ""  # the start of the user's own words, sent in place of an output
    wrapper: str = ""  # JSON up to the quote that opens the output
    script: str = ""  # a call of one tool within a script that the model wrote; the group is the tool
    # Each matches a truncated output from its start. `path` names the saved copy, `head` and `tail` are what is shown
    # of the copy, and `header` is not part of it.
    saved: tuple[str, ...] = ()
    copies: tuple[Folder, str] = (Folder(), "")  # where it saves copies, and a glob for them in that folder
    home: Folder = Folder()  # where its settings are
    hooks: Hooks = Hooks()
    event: str = ""  # the name of the event that our hook gets after a tool
    room: int = 0  # limit: the characters of a command's output that it passes on uncut


TEMPORARY = Folder("TMPDIR", os.environ.get("TEMP", "/tmp"))
NOTICE_WORDS = (b"truncated", b"omitted", b"elided", b"ull output", b"Preview (")

CLAUDE = Host(
    "claude",
    header=r"Exit code \d+|<persisted-output>",
    footer=r"Shell cwd was reset to .*|</persisted-output>",
    failure=r"Exit code [1-9]",
    notice=r"^Output too large .*Full output saved to: |^Preview \(first |\[\d+ (?:characters|lines) truncated\]",
    reminders=("system-reminder",),
    reply=r"The user (?:doesn't want|rejected)|User has answered",
    saved=(
        r"<persisted-output>\nOutput too large .{,20} Full output saved to: (?P<path>.+)\n\nPreview .*\n"
        r"(?P<head>(?s:.*?))(?:\n\.\.\.)?\n</persisted-output>",
        r"Error: result \(.{,60}\) exceeds maximum allowed tokens\. Output has been saved to (?P<path>.+)\.\n"
        r"(?s:.*?)(?=\n\n<system-reminder>|\Z)",
        # It keeps no copy of a failed command's output, so we do. The text after the cut is not the output's end.
        r"(?P<header>Exit code \d+\n)(?P<head>(?s:.*?))\n\n\.\.\. \[\d+ characters truncated\] \.\.\."
        r"(?s:.*?)(?=\n\n<system-reminder>|\nShell cwd was reset|\Z)",
    ),
    copies=(Folder("CLAUDE_CONFIG_DIR", "~/.claude"), "projects/*/tool-results/*"),
    home=Folder("CLAUDE_CONFIG_DIR", "~/.claude"),
    hooks=Hooks(
        files=(
            "{HOME,PROJECT/.claude}/{settings*.json,agents/*.md,skills/*/SKILL.md,skills/*/hooks/*}",
            "HOME/plugins/cache/*/*/*/{hooks/*,.claude-plugin/plugin.json}",
            "{/etc/claude-code,/Library/Application Support/ClaudeCode}/managed-settings{,.d/*}.json",
            "HOME/remote-settings.json",
        ),
        event="PostToolUse",
        code=r"""(?m)^ *PostToolUse:|on\(\s*["'](?:tool\.call|tool\.run|classic\.PostToolUse|session\.append)["']""",
        earlier=r"PostToolUse|tool\.",
    ),
    event="session.append",
    room=30_000,
)
CODEX = Host(
    "codex",
    header=r"(?:Chunk ID|Exit code|Wall time|Process (?:exited|running)|Original token count|Total output lines):? .*"
    r"|Script (?:completed|failed|running|error:).*|Warning: truncated output .*|Output:",
    failure=r"(?:Exit code:|Process exited with code) -?[1-9]|Script failed",
    notice=r"^Warning: truncated output|…\d+ (?:tokens|chars) truncated…",
    wrapper=r'\{(?:"(?:chunk_id|wall_time_seconds|exit_code|session_id|original_token_count)":[^,]{1,40},)+"output":'
    r'|\{"output": ?(?="(?:[^"\\]++|\\.)*+", ?"metadata": ?\{)',
    script=r"\btools\.(\w+)\(",
    home=Folder("CODEX_HOME", "~/.codex"),
    hooks=Hooks(
        files=("{HOME,PROJECT/.codex,/etc/codex}/{hooks.json,*.toml}", "HOME/plugins/cache/*/*/*/hooks/hooks.json"),
        event="PostToolUse",
        code=r"(?m)^\[+hooks\.PostToolUse\]|^[\w. ]*PostToolUse *=",
    ),
    room=36_000,  # 40,000 bytes, once it is escaped as JSON
)
OPENCODE = Host(
    "opencode",
    footer=r"</content>|\((?:End of file|Showing lines|Output capped) .*\)",
    notice=r"^\.\.\.(?:output|\d+ \w+) truncated\.\.\.|Full output saved to: ",
    reminders=("bash_metadata", "shell_metadata"),
    saved=(
        r"\.\.\.output truncated\.\.\.\n\nFull output saved to: (?P<path>.+)\n\n"
        r"(?P<tail>(?s:.*?))(?=\n\n<\w+_metadata>|\Z)",
    ),
    copies=(Folder("XDG_DATA_HOME", "~/.local/share"), "opencode/tool-output/tool_*"),
    home=Folder("XDG_CONFIG_HOME", "~/.config"),
    hooks=Hooks(
        files=("{HOME/opencode,PROJECT/.opencode}/{plugin*/*,opencode.json*}", "PROJECT/opencode.json*"),
        code=r'tool\.execute\.after|messages\.transform|"plugin"\s*:\s*\[\s*["\[]',
        earlier='"plugin"',  # packages from npm, which are loaded before the folder that ours is in
    ),
    event="tool.execute.after",
    room=50_000,
)
GEMINI = Host(
    "gemini",
    header=r"<untrusted_context>",
    label=r"Output: ",
    footer=r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*|</untrusted_context>",
    failure=r"Exit Code: -?[1-9]",
    notice=r"^Output too large\. .*For full output see: |\[[\d,.\s]+ characters omitted\]",
    reminders=("hook_context",),
    saved=(
        r"Output too large\. Showing first .{,60} For full output see: (?P<path>.+)\n"
        r"(?P<head>(?s:.*?))\n\n\.\.\. \[.{,20} characters omitted\] \.\.\.\n\n(?P<tail>(?s:.*))",
    ),
    copies=(Folder("GEMINI_CLI_HOME", "~"), ".gemini/tmp/*/tool-outputs/*"),
    home=Folder("GEMINI_CLI_HOME", "~"),
    hooks=Hooks(
        files=(
            "{HOME/.gemini,PROJECT/.gemini,/etc/gemini-cli,/Library/Application Support/GeminiCli}/s*.json",
            "HOME/.gemini/extensions/*/hooks/hooks.json",
        ),
        event="AfterTool",
    ),
    event="AfterTool",
    room=40_000,
)
COPILOT = Host(
    "copilot",
    footer=r"<shellId: .{,80}>",
    failure=r"<shellId: \S+ completed with exit code -?[1-9]",
    notice=r"^Preview \(first ",
    saved=(
        r"Output too large to read at once .{,20} Saved to: (?P<path>.+)\n.*\n\nPreview .*\n"
        r"(?P<head>(?s:.*?))(?=\n<shellId: .*>\Z|\Z)",
    ),
    copies=(TEMPORARY, "*-copilot-tool-output-*"),
    home=Folder("COPILOT_HOME", "~/.copilot"),
    hooks=Hooks(
        files=(
            "{HOME,PROJECT/.github}/{hooks/*.json,extensions/*/extension.*}",
            "{HOME,PROJECT/.github/copilot,PROJECT/.claude}/settings*.json",
            "HOME/installed-plugins/*/*/{,hooks/}hooks.json",
            "/etc/github-copilot/policy.d/*.json",
        ),
        event="[pP]ostToolUse",
        code="onPostToolUse",
    ),
    event="postToolUse",
    room=20_000,
)
PI = Host(
    "pi",
    footer=r"Command (?:exited with code \d+|timed out .*|aborted)",
    failure=r"Command exited with code [1-9]",
    notice=r"^\[Showing (?:lines|last) .*Full output: ",
    saved=(r"(?P<tail>(?s:.*))\n\n\[Showing (?:lines|last) .{,80} Full output: (?P<path>.+)\]",),
    copies=(TEMPORARY, "pi-*.log"),
    home=Folder("PI_CODING_AGENT_DIR", "~/.pi/agent"),
    hooks=Hooks(
        files=("{HOME,PROJECT/.pi}/{extensions/*.[jt]s,extensions/*/*.[jt]s,settings.json}",),
        code=r"""["'](?:tool_result|toolResult)["']|"(?:packages|extensions)"\s*:\s*\[\s*["{]""",
        earlier="tool_result|packages|extensions",
    ),
    event="message_end",
    room=50_000,
)
QWEN = Host(
    "qwen",
    header=r"Command: .*\nDirectory: .*",
    footer=r"Error: \(none\)",  # its other lines are Gemini CLI's
    notice=r"^Tool output was too large and has been truncated|^The full output has been saved to: ",
    saved=(
        r"Tool output was too large .*\nThe full output has been saved to: (?P<path>.+)\n"
        r"(?:.*\n){,5}?Truncated part .*\n"
        r"(?P<head>(?s:.*?))(?:\.\.\.)?\n\n---\n\.\.\. \[CONTENT TRUNCATED\] \.\.\.\n---\n\n(?:\.\.\.)?"
        r"(?P<tail>(?s:.*?))(?=\n\n<system-reminder>|\Z)",
    ),
    copies=(Folder("QWEN_HOME", "~/.qwen"), "tmp/*.output"),
    home=Folder("QWEN_HOME", "~/.qwen"),
    hooks=Hooks(
        files=("{HOME,PROJECT/.qwen,/etc/qwen-code}/s*.json", "HOME/extensions/*/{hooks/hooks,qwen-extension}.json"),
        event="PostToolUse",
    ),
)

HOSTS = (
    CLAUDE,
    CODEX,
    OPENCODE,
    GEMINI,
    COPILOT,
    PI,
    QWEN,
    Host(
        "mini-swe-agent",
        header=r"<returncode>-?\d+</returncode>|<output>",
        footer=r"</output(?:_tail)?>",
        notice=r"^\d+ characters elided$",
        failure=r"<returncode>-?[1-9]",
        wrapper=r'\{\s*"returncode": ?-?\d+,\s*"output": ?',
    ),
    Host("SWE-agent", header="OBSERVATION:", footer=r"bash-\$ ?|\((?:Open file|Current directory): .*\)"),
    Host(
        "OpenHands",
        footer=r"\[(?:The command|Command finished|Current working directory:|Python interpreter:|Jupyter) .*\]",
        failure=r"\[(?:The command completed|Command finished) with exit code [1-9]",
    ),
    Host(
        "Cline",
        header=r"Command executed\b.{0,80}|\[\w+ for '.{0,300}\] Result:",
        reminders=("environment_details", "feedback"),
        reply=r"The user (?:denied|provided)",
    ),
    Host("any other", notice=r"^[\[(.…].{0,60}(?:truncated|omitted).{0,200}$"),
)


def any_of(field: str) -> str:
    """A pattern that matches what any host's pattern in this field does."""
    return "(?:" + "|".join(filter(None, (getattr(host, field) for host in HOSTS))) + ")"
