import json
from argparse import ArgumentParser, Namespace

from extractor.errors import say
from extractor.store import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["info", "clear"])
    parser.add_argument(
        "--all", action="store_true", help="also clear conversations' decisions, filters and statistics"
    )
    parser.add_argument("--json", action="store_true", help="print info as JSON")


def run(arguments: Namespace) -> int:
    store = open_store()
    if arguments.action == "clear":
        store.clear(everything=arguments.all)
        say("cleared everything" if arguments.all else "cleared originals and results; --all clears the rest")
    elif arguments.json:
        print(json.dumps(store.info()))
    else:
        for name, value in store.info().items():
            print(f"{name:9}{value:,}" if isinstance(value, int) else f"{name:9}{value}")
    return 0
