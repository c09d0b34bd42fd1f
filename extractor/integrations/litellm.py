"""A LiteLLM proxy callback. In its config: `litellm_settings: {callbacks: extractor.integrations.litellm.callback}`."""

import logging
import os
from typing import Any

from extractor.errors import UsageError
from extractor.filters.model import Model, model_of
from extractor.filters.threads import in_thread
from extractor.gateway import Policy
from extractor.integrations.proxy.settings import namespace_of
from extractor.reducer import Reducer

try:
    from litellm.integrations.custom_logger import CustomLogger  # type: ignore[import-not-found,unused-ignore]
except ModuleNotFoundError:
    raise UsageError("this callback runs inside a LiteLLM proxy: pip install 'litellm[proxy]'") from None

_CONVERSATIONS = {"completion", "acompletion", "anthropic_messages", "responses", "aresponses"}
_CONVERSATIONS |= {"acompact_responses", "pass_through_endpoint"}


class Callback(CustomLogger):  # type: ignore[misc,unused-ignore]
    """`model` is `litellm:NAME` for one of the proxy's own models, `incoming` for the request's, or any other name.

    It defaults to EXTRACTOR_MODEL, unless a `reducer` is given.
    """

    def __init__(self, policy: Policy | None = None, reducer: Reducer | None = None, model: str | None = None) -> None:
        super().__init__()
        if model is None:
            model = "" if reducer else os.environ.get("EXTRACTOR_MODEL", "")
        self._is_routed = model.partition(":")[0] in ("litellm", "incoming")
        self._reducer = reducer or Reducer(model="")
        self._routed_name = model.partition(":")[2]
        self._model = None
        if model and not self._is_routed:
            self._model = model_of(model, self._reducer.store, self._reducer.spend_cap)
        policy = policy or Policy()
        policy.check(model or self._reducer.model)
        # LiteLLM's callers are on other machines, so their shells don't reach its store.
        self.policy = policy._replace(shell_route=bool(policy.shell_route))
        self.gateway = self._reducer.gateway

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> Any:
        if call_type not in _CONVERSATIONS:
            return data
        caller = user_api_key_dict.api_key or user_api_key_dict.user_id
        namespace = namespace_of([caller] if caller else [])
        try:
            model = self._routed_model(data) if self._is_routed else self._model
            reduced = await in_thread(self.gateway.reduce, data, self.policy, namespace, model=model)
        except Exception as error:  # noqa: BLE001 - LiteLLM would refuse the request
            logging.getLogger(__name__).warning("a request went on unchanged: %s", type(error).__name__)
            return data
        return reduced.body

    def _routed_model(self, data: dict[str, Any]) -> Model | None:
        """The model behind the proxy's router, which is made after its callbacks and again when its config changes."""
        from litellm.proxy.proxy_server import llm_router  # type: ignore[import-not-found,unused-ignore]

        name = self._routed_name or data.get("model")
        if llm_router is None or not name or not isinstance(name, str):
            return None
        return model_of(name, self._reducer.store, self._reducer.spend_cap, llm_router)


callback = Callback()
