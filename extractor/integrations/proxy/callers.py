"""Who is calling: their namespace, whether they are a web page, and how they are told no."""

from urllib.parse import urlsplit

from aiohttp import web

from extractor.integrations.proxy.settings import is_loopback, namespace_of

_CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key")
_ERRORS = {403: "permission_error", 404: "not_found_error", 413: "request_too_large"}


class Refusal(Exception):
    """Answered by the proxy itself, in a shape that both providers' SDKs show to their user."""

    def __init__(self, status: int, message: str) -> None:
        name = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        error = {"type": name, "message": f"extractor proxy: {message}"}
        self.response = web.json_response({"type": "error", "error": error}, status=status)


def namespace(request: web.Request) -> str:
    return namespace_of(credentials(request))


def credentials(request: web.Request) -> list[str]:
    """A key is the same key in whichever header it comes, or in the query, as Gemini takes it."""
    values = [value for name in _CREDENTIALS for value in request.headers.getall(name, ())]
    return [key for value in values + request.query.getall("key", []) if (key := value.removeprefix("Bearer").strip())]


def refuse_web_pages(request: web.Request, listens_on_loopback: bool) -> None:
    """Any page that the user opens can call a local port, either directly or by rebinding its own name to it."""
    if listens_on_loopback and not _is_local(f"//{request.host}"):
        raise Refusal(403, "on loopback it answers only to localhost; see --host")
    if origin := request.headers.get("Origin"):  # a desktop application has a scheme of its own
        foreign = origin == "null" or (origin.lower().startswith("http") and not _is_local(origin))
    else:
        foreign = request.headers.get("Sec-Fetch-Site") == "cross-site"
    if foreign:
        raise Refusal(403, "requests from web pages are refused")


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
