"""Rebuilds the requests behind a Claude Code transcript.

Its records form a tree through `parentUuid`: a rewind branches, and a compaction or a subagent starts a new root.
One reply is spread over records that share a message id, and the results of parallel calls may be siblings.
"""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from extractor.agents.apis.conversation import objects

Json = dict[str, Any]
_INPUT = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"


class Turn(NamedTuple):
    reply_id: str
    body: Json
    billed: int  # input tokens as the provider counted them; 0 if not recorded


class _Node:
    def __init__(self, parent: "_Node | None", role: str) -> None:
        self.parent = parent
        self.message: Json = {"role": role, "content": []}
        self.results: _Node | None = None  # of a reply: the one message that holds all its tool results

    def history(self) -> list[Json]:
        messages, node = [], self.parent
        while node:
            messages.append(node.message)
            node = node.parent
        return messages[::-1]


def is_record(value: Json) -> bool:
    return "type" in value and any(field in value for field in ("uuid", "sessionId", "message", "leafUuid", "snapshot"))


def turns(records: Iterable[Json]) -> Iterator[Turn]:
    """One for each reply from a model, abandoned branches included, as those were paid for too."""
    tree = _Tree()
    for record in records:
        tree.add(record)
    for reply_id, (node, message) in tree.replies.items():
        if node.parent and message.get("model") != "<synthetic>":  # the host's own words, such as an error
            yield Turn(reply_id, {"model": message.get("model"), "messages": node.history()}, _billed(message))


class _Tree:
    def __init__(self) -> None:
        self.replies: dict[str, tuple[_Node, Json]] = {}
        self._nodes: dict[str, _Node | None] = {}  # by uuid; a record that is no message stands for its parent
        self._callers: dict[str, _Node] = {}  # by the id of a tool call
        self._latest: _Node | None = None

    def add(self, record: Json) -> None:
        uuid, message = str(record.get("uuid") or ""), record.get("message")
        if uuid in self._nodes:  # a fork writes some records twice
            return
        node = self._parent(record)
        if isinstance(message, dict) and record.get("type") in ("user", "assistant"):
            content = message.get("content")
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            blocks = [block for _, block in objects(blocks)]
            node = (
                self._reply(node, message, uuid, blocks) if record["type"] == "assistant" else self._user(node, blocks)
            )
            node.message["content"] += blocks
        if uuid:
            self._nodes[uuid] = node
        if uuid or message:
            self._latest = node

    def _parent(self, record: Json) -> _Node | None:
        """Where the link is missing or broken, the record before."""
        link = record.get("parentUuid", "")
        node = None if link is None else self._nodes.get(str(link), self._latest)
        return node and (node.results or node)

    def _reply(self, parent: _Node | None, message: Json, uuid: str, blocks: list[Json]) -> _Node:
        reply_id = str(message.get("id") or uuid or os.urandom(8).hex())
        node, _ = self.replies.setdefault(reply_id, (_Node(parent, "assistant"), message))
        self._callers |= {str(block.get("id")): node for block in blocks if block.get("type") == "tool_use"}
        return node

    def _user(self, parent: _Node | None, blocks: list[Json]) -> _Node:
        for block in blocks:
            if block.get("type") == "tool_result" and (caller := self._callers.get(str(block.get("tool_use_id")))):
                caller.results = caller.results or _Node(caller, "user")
                return caller.results
        return _Node(parent, "user")


def _billed(message: Json) -> int:
    usage = message.get("usage")
    counts = [usage.get(field) for field in _INPUT] if isinstance(usage, dict) else []
    return sum(count for count in counts if type(count) is int)
