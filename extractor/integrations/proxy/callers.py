"""Identifies the caller of a request, and refuses web pages."""

from urllib.parse import urlsplit

from aiohttp import web

from extractor.integrations.proxy.settings import is_loopback, namespace_of

_CREDENTIALS = ("Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key")
_ERRORS = {403: "permission_error", 404: "not_found_error", 413: "request_too_large"}


class Refusal(Exception):
    """An error that the proxy answers itself, in a shape that the providers' SDKs show to their user."""

    def __init__(self, status: int, message: str) -> None:
        name = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        error = {"type": name, "message": f"extractor proxy: {message}"}
        self.response = web.json_response({"type": "error", "error": error}, status=status)


def namespace(request: web.Request) -> str:
    return namespace_of(credentials(request))


def credentials(request: web.Request) -> list[str]:
    """The request's keys, from any of the usual headers or from the query, where Gemini takes one."""
    values = list(request.query.getall("key", ()))
    for name in _CREDENTIALS:
        values += request.headers.getall(name, ())
    keys = (value.removeprefix("Bearer").strip() for value in values)
    return [key for key in keys if key]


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
