"""One record for each agent: the text that it puts around a tool's output, and where it keeps what it cuts.

All that is known of an agent's words stands here. How one is started or set up is in `extractor.integrations.agents`.
"""

import os
from typing import NamedTuple


class Host(NamedTuple):
    """Patterns are regular expressions for one line, unless they say otherwise."""

    name: str
    header: str = ""  # a line above the output
    label: str = ""  # words before the output's first line
    footer: str = ""  # a line below it
    notice: str = ""  # searched for in a line that has one of NOTICE_WORDS
    failure: str = ""  # a header or a footer that gives a status other than 0
    reminders: tuple[str, ...] = ()  # the tags of blocks that it adds
    reply: str = ""  # the start of the user's own words, sent in place of an output
    wrapper: str = ""  # JSON up to the quote that opens the output
    script: str = ""  # a call of one tool within a script that the model wrote; the group is the tool
    saved: str = ""  # the lines that stand for a saved copy: its `path`, and what is `shown` of it
    copies: tuple[str, str, str] = ("", "", "")  # a variable that names a folder, its default, and a path within it
    home: tuple[str, str] = ("", "")  # the same variable and default for the folder of its settings
    event: str = ""  # what it calls the hook after a tool
    room: int = 0  # limit: the characters of a command's output that it passes on uncut


NOTICE_WORDS = (b"truncated", b"omitted", b"elided", b"ull output", b"Preview (")

CLAUDE = Host(
    "claude",
    header=r"Exit code \d+|<persisted-output>",
    footer=r"Shell cwd was reset to .*|</persisted-output>",
    failure=r"Exit code [1-9]",
    notice=r"^Output too large .*Full output saved to: |^Preview \(first |\[\d+ (?:characters|lines) truncated\]",
    reminders=("system-reminder",),
    reply=r"The user (?:doesn't want|rejected)|User has answered",
    saved=r"<persisted-output>\nOutput too large .{,20} Full output saved to: (?P<path>.+)\n\nPreview .*\n"
    r"(?P<shown>(?s:.*?))(?:\n\.\.\.)?\n</persisted-output>",
    copies=("CLAUDE_CONFIG_DIR", "~/.claude", "projects/*/tool-results/*"),
    home=("CLAUDE_CONFIG_DIR", "~/.claude"),
    event="PostToolUse",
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
    home=("CODEX_HOME", "~/.codex"),
    room=36_000,  # 40,000 bytes, once it is escaped as JSON
)
OPENCODE = Host(
    "opencode",
    footer=r"</content>|\((?:End of file|Showing lines|Output capped) .*\)",
    notice=r"^\.\.\.(?:output|\d+ \w+) truncated\.\.\.|Full output saved to: ",
    reminders=("bash_metadata", "shell_metadata"),
    saved=r"\.\.\.output truncated\.\.\.\n\nFull output saved to: (?P<path>.+)\n\n"
    r"(?P<shown>(?s:.*?))(?=\n\n<\w+_metadata>|\Z)",
    copies=("XDG_DATA_HOME", "~/.local/share", "opencode/tool-output/tool_*"),
    home=("XDG_CONFIG_HOME", "~/.config"),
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
    saved=r"Output too large\. Showing first .{,60} For full output see: (?P<path>.+)\n"
    r"(?P<shown>(?s:.*?))\n\n\.\.\. \[.{,20} characters omitted\](?s:.*)",
    copies=("GEMINI_CLI_HOME", "~", ".gemini/tmp/*/tool-outputs/*"),
    home=("GEMINI_CLI_HOME", "~"),
    event="AfterTool",
    room=40_000,
)

HOSTS = (
    CLAUDE,
    CODEX,
    OPENCODE,
    GEMINI,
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


def folder(variable: str, default: str) -> str:
    """The absolute path of a host's folder."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def any_of(field: str) -> str:
    """A pattern that matches what any host's pattern in this field does."""
    return "(?:" + "|".join(filter(None, (getattr(host, field) for host in HOSTS))) + ")"
