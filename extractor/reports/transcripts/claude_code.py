"""The records of a Claude Code transcript form a tree through `parentUuid`.

A rewind branches, and a compaction or a subagent starts a new root. One reply is spread over records that share a
message id, and the results of parallel calls may be siblings. Newer versions record the system prompt and the tools.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from extractor.agents.apis import usage
from extractor.agents.apis.conversation import Json, fields, objects
from extractor.reports.transcripts import Turn, time_of


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")


def turns(records: Sequence[Json]) -> Iterator[Turn]:
    """One for each reply from a model, abandoned branches included, as those were paid for too."""
    tree = _Tree()
    for record in records:
        tree.add(record)
    heads = _heads(records)
    for reply_id, (node, record) in tree.replies.items():
        message = record["message"]
        if not node.parent or message.get("model") == "<synthetic>":  # the host's own words, such as an error
            continue
        head = heads.get(str(record.get("requestRef")), {})
        bill = usage.bill_of(usage.reported(message))
        is_long = record.get("promptCacheRequested") == "1h" or (bill and bill.long_lived)
        body = head | {
            "model": message.get("model"),
            "messages": node.history(),
            "cache_control": {"type": "ephemeral", "ttl": "1h" if is_long else "5m"},  # it marks the last block
        }
        billed = sum(bill.usage) if bill and not head else 0
        yield Turn(reply_id, body, time_of(record), billed)


def _heads(records: Sequence[Json]) -> dict[str, Json]:
    """The system prompt and the tools of each recorded request, by its id."""
    shapes = {str(record.get("shapeHash")): record["shape"] for record in records if "shape" in record}
    heads = {}
    for record in records:
        if "id" in record:
            shape = shapes.get(str(record.get("shapeHash")))
            heads[str(record["id"])] = fields(shape)
    return heads


class _Node:
    def __init__(self, parent: "_Node | None", role: str) -> None:
        self.parent = parent
        self.message: Json = {"role": role, "content": []}
        self.results: _Node | None = None  # of a reply: the one message that holds all its tool results

    def history(self) -> list[Json]:
        """The messages before this one, oldest first."""
        messages = []
        node = self.parent
        while node:
            messages.append(node.message)
            node = node.parent
        return messages[::-1]


class _Tree:
    def __init__(self) -> None:
        self.replies: dict[str, tuple[_Node, Json]] = {}
        self._nodes: dict[str, _Node | None] = {}  # by uuid; a record that is no message stands for its parent
        self._callers: dict[str, _Node] = {}  # by the id of a tool call
        self._latest: _Node | None = None

    def add(self, record: Json) -> None:
        uuid = str(record.get("uuid") or "")
        message = record.get("message")
        if uuid in self._nodes:  # a fork writes some records twice
            return
        node = self._parent(record)
        if isinstance(message, dict) and record.get("type") in ("user", "assistant"):
            content = message.get("content")
            if isinstance(content, str):
                content = [{"type": "text", "text": content}]
            blocks = [block for _, block in objects(content)]
            is_reply = record["type"] == "assistant"
            node = self._reply(node, record, blocks) if is_reply else self._user(node, blocks)
            node.message["content"] += blocks
        elif reminders := objects(record.get("rendered")):
            node = _Node(node, "system")
            node.message["content"] = [{"type": "text", "text": each.get("content")} for _, each in reminders]
        if uuid:
            self._nodes[uuid] = node
        if uuid or message:
            self._latest = node

    def _parent(self, record: Json) -> _Node | None:
        """The message that the record follows. If its link is missing or broken, that is the latest one."""
        link = record.get("parentUuid", "")
        if link is None:  # a root
            return None
        node = self._nodes.get(str(link), self._latest)
        return node and (node.results or node)

    def _reply(self, parent: _Node | None, record: Json, blocks: list[Json]) -> _Node:
        reply_id = str(record["message"].get("id") or record.get("uuid") or os.urandom(8).hex())
        node, _ = self.replies.setdefault(reply_id, (_Node(parent, "assistant"), record))
        for block in blocks:
            if block.get("type") == "tool_use":
                self._callers[str(block.get("id"))] = node
        return node

    def _user(self, parent: _Node | None, blocks: list[Json]) -> _Node:
        for block in blocks:
            caller = self._callers.get(str(block.get("tool_use_id")))
            if caller and block.get("type") == "tool_result":
                caller.results = caller.results or _Node(caller, "user")
                return caller.results
        return _Node(parent, "user")
