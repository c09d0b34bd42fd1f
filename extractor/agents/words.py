"""Tells what a user or a model wrote in a message from what the agent's host added to it."""

_TAGS = (
    "system-reminder",
    "environment_details",
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "session_context",
    "hook_context",
    "local-command-caveat",
    "local-command-stdout",
    "task-notification",
    "ide_opened_file",
)
# How a host starts a whole message that it sends in the user's name.
_OPENINGS = ("# AGENTS.md instructions for ", "[Request interrupted by user", "Base directory for this skill: ")


def of_user(message: str) -> str:
    """The user's own words in a message; "" if it has none."""
    return "" if message.startswith(_OPENINGS) else without_blocks(message)


def without_blocks(message: str) -> str:
    """The message without the host's blocks, such as <system-reminder>...</system-reminder>."""
    if "</" not in message:
        return message.strip()
    for tag in _TAGS:
        first, *rest = message.split(f"<{tag}>")
        message = first + "".join(piece.rpartition(f"</{tag}>")[2] for piece in rest)
    return message.strip()
