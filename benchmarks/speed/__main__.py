"""Measure time and memory, beside the peers. Linux only.

corpus   the CI logs, with and without a budget (needs --data)
startup  whole runs of the CLI and the hook, against `python -c pass`
gateway  a request of each recorded set of conversations (needs --data)
warm     a stored filter on 1 MB, and a 200-turn request
scaling  10 MB against 100 MB, for each kind
kinds    each kind through each route, at each size
sketch   the prompt for a model beside a reduction, for each kind
"""

from benchmarks.corpus import parser_for
from benchmarks.speed.inputs import KINDS
from benchmarks.speed.parts import MB, PARTS
from benchmarks.speed.routes import OURS, ROUTES


def main() -> None:
    parser = parser_for(__doc__, needs_data=False)
    parser.add_argument("part", nargs="+", choices=PARTS)
    parser.add_argument("--kind", nargs="+", default=list(KINDS), choices=KINDS, metavar="KIND", help=" ".join(KINDS))
    parser.add_argument("--route", nargs="+", default=list(OURS), choices=ROUTES, help="default: ours, without peers")
    parser.add_argument("--peers", action="store_true", help="add all four peers to the routes")
    parser.add_argument("--size", nargs="+", type=int, default=[5000, MB, 100 * MB], metavar="BYTES")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="time every Nth log or conversation only")
    options = parser.parse_args()
    if options.peers:
        options.route = [name for name in ROUTES if name in options.route or name not in OURS]
    for part in options.part:
        PARTS[part](options)


if __name__ == "__main__":
    main()
