"""A LiteLLM proxy callback. In its config: `litellm_settings: {callbacks: extractor.integrations.litellm.callback}`."""

import asyncio
import logging
from typing import Any

from extractor.errors import UsageError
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
    def __init__(self, policy: Policy | None = None, reducer: Reducer | None = None) -> None:
        super().__init__()
        policy = policy or Policy()
        policy.check()
        # LiteLLM's callers are on other machines, so their shells don't reach its store.
        self.policy = policy._replace(shell_route=bool(policy.shell_route))
        self.gateway = (reducer or Reducer()).gateway

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> Any:
        if call_type not in _CONVERSATIONS:
            return data
        namespace = namespace_of(filter(None, [user_api_key_dict.api_key or user_api_key_dict.user_id]))
        try:
            return (await asyncio.to_thread(self.gateway.reduce, data, self.policy, namespace)).body
        except Exception as error:  # noqa: BLE001 - LiteLLM would refuse the request
            logging.getLogger(__name__).warning("a request went on unchanged: %s", type(error).__name__)
            return data


callback = Callback()
