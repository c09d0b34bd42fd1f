"""A server made with the real SDK, for the relay to wrap."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, ConfigDict

from tests.support import failed_run

shop = MCPServer("shop", log_level="ERROR")


class Order(BaseModel):
    id: int
    state: str
    country: str


class Page(BaseModel):
    total: int
    orders: list[Order]


class ClosedPage(Page):
    model_config = ConfigDict(extra="forbid")


ORDERS = [Order(id=number, state="failed" if number == 777 else "paid", country="nl") for number in range(2000)]


@shop.tool()
async def run_tests(context: Context, count: int = 300) -> str:
    """Run the tests. They take a while, and print a line each."""
    await context.report_progress(1, 2)
    return failed_run(count)


@shop.tool()
def page() -> Page:
    return Page(total=len(ORDERS), orders=ORDERS)


@shop.tool()
def closed_page() -> ClosedPage:
    return ClosedPage(total=len(ORDERS), orders=ORDERS)


@shop.tool()
def orders() -> list[Order]:
    return ORDERS


@shop.tool()
def read_file(path: str) -> str:
    return "".join(f"def total_{number}(items):\n    return sum(items) + {number}\n\n" for number in range(200))


@shop.tool(structured_output=False)
def build():
    raise ToolError(failed_run())


@shop.tool(structured_output=False)
def screenshot():
    return [Image(data=b"\x89PNG" * 5000, format="png"), failed_run()]


@shop.resource("shop://log")
def log() -> str:
    return failed_run()


if __name__ == "__main__":
    shop.run()
