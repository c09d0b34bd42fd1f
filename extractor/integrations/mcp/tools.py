"""The tool list that a host is shown: the server's and `expand`; on request, short entries and `tool_schema`."""

import json
import re
from typing import Any

from extractor.agents import calls
from extractor.gateway import tool as expand
from extractor.reducer import Reducer

Message = dict[str, Any]
_SUMMARY = 120  # guess: the most characters of a description that stay in the list
_TOOL_SCHEMA = {
    "description": "Get a tool's full description and its arguments' schema, if the list leaves you in doubt.",
    "inputSchema": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
}


class Tools:
    def __init__(self, reducer: Reducer, lazy: bool, has_expand: bool) -> None:
        self.known: dict[str, Message] = {}  # the server's, in full
        self._reducer = reducer
        self._lazy = lazy
        self._ours: dict[str, Message] = {}
        if has_expand:
            self._ours["expand"] = {"description": expand.DESCRIPTION, "inputSchema": expand.input_schema()}
        if lazy:
            self._ours["tool_schema"] = _TOOL_SCHEMA
        self._our_page = ""  # the cursor, as its repr, of the page of the latest list that has our tools
        self._is_listed = self._has_seen_ours = False
        self._pages: dict[str, Message] = {}  # by cursor, the short entries as first sent
        self._explained: set[str] = set()

    @property
    def is_frozen(self) -> bool:
        return bool(self._pages)

    @property
    def route(self) -> str:
        """How the agent gets cut text back. Empty if the host's list of tools does not have `expand`."""
        if "expand" not in self._ours or (self._is_listed and not self._has_seen_ours):
            return ""
        return f"{self._name('expand')}(handle={{handle}})"

    def listed(self, params: Message, page: Message) -> Message:
        """A page of the list as the host gets it. Ours come last, when it is known which names are free."""
        self.known |= {tool["name"]: tool for tool in page["tools"]}
        self._is_listed = True
        cursor = repr(params.get("cursor"))
        if params.get("cursor") is None:
            self._our_page = ""
        # Some hosts take an empty nextCursor for the end of the list, and others go on with it.
        if not page.get("nextCursor") and not self._our_page:
            self._our_page = cursor
        tools = list(map(_short, page["tools"]) if self._lazy else page["tools"])
        if cursor == self._our_page:
            self._has_seen_ours = True
            for name, tool in self._ours.items():
                tools.append({"name": self._name(name), **tool, "annotations": {"readOnlyHint": True}})
        page = page | {"tools": tools}
        return self._pages.setdefault(cursor, page) if self._lazy else page

    def is_ours(self, params: Message) -> bool:
        return params.get("name") in [self._name(name) for name in self._ours]

    def answer(self, params: Message) -> Message:
        """The result of one of our own tools."""
        arguments = calls.fields_of(params.get("arguments"))
        if params["name"] == self._name("expand"):
            text = expand.handle_expand(arguments, self._reducer)
        else:
            text = self._in_full(str(arguments.get("name")))
        return {"content": [{"type": "text", "text": expand.sendable(text)}], "resultType": "complete"}

    def explained(self, name: str, result: Message) -> Message:
        """A first failure comes with the tool's schema, as the model may have guessed the arguments."""
        if not (self._lazy and result.get("isError")) or name in self._explained or name not in self.known:
            return result
        return result | {"content": [*result["content"], {"type": "text", "text": self._in_full(name)}]}

    def _in_full(self, name: str) -> str:
        """A host may show the model a name with a prefix of its own."""
        named = [one for one in self.known if name == one or name.endswith(f"_{one}")]
        if not (found := max(named, key=len, default="")):
            return f"Error: the name must be one of {', '.join(self.known)}"
        self._explained.add(found)
        return json.dumps({key: self.known[found].get(key) for key in ("name", "description", "inputSchema")})

    def _name(self, ours: str) -> str:
        return f"extractor_{ours}" if ours in self.known else ours


def loaded(text: str | bytes) -> Any:
    """The value of JSON text, or None."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _short(tool: Message) -> Message:
    """Its first sentence and the names of its arguments. Annotations stay, as hosts grant permissions by them."""
    schema = tool.get("inputSchema", {})
    sentence = re.split(r"(?<=[.!?])\s|\n\s*\n", (tool.get("description") or "").strip(), maxsplit=1)[0]
    summary = " ".join(sentence.split())
    if len(summary) > _SUMMARY:
        summary = summary[:_SUMMARY].rpartition(" ")[0] + "…"
    required = schema.get("required", ())
    names = [name if name in required else f"{name}?" for name in schema.get("properties", ())]
    shown = {"description": f"{summary} ({', '.join(names)})".strip()}
    return tool | shown | {"inputSchema": {"type": "object", "properties": {}, "additionalProperties": True}}
