"""Score model-written filters beside the built-in writer.

--model PROVIDER:NAME   ask a live model; this spends money
--replies FOLDER        serve recorded replies (CASE.md, CASE.repair.md) from a loopback server
--write-prompts FOLDER  write each prompt that has no recorded reply, under the name that its reply should have
"""

from contextlib import nullcontext
from pathlib import Path

from benchmarks.corpus import parser_for
from benchmarks.filters.conversations import conversations
from benchmarks.filters.model import RECORDED, Model
from benchmarks.filters.outputs import goals, logchunks
from benchmarks.filters.weak import weak
from benchmarks.loopback import serving
from extractor import UsageError

OWN, PUBLIC = (goals,), (logchunks, conversations)
SETS = {run.__name__: run for run in (*OWN, *PUBLIC, weak)}


def main() -> None:
    parser = parser_for(__doc__, needs_data=False)
    parser.add_argument("--set", nargs="+", choices=SETS, help="default: goals; with --data, all but weak")
    parser.add_argument("--model", metavar="PROVIDER:NAME")
    parser.add_argument("--replies", type=Path, metavar="FOLDER")
    parser.add_argument("--write-prompts", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    chosen = [SETS[name] for name in options.set] if options.set else OWN + PUBLIC if options.data else OWN
    if bool(options.model) == bool(options.replies or options.write_prompts):
        parser.error("give either --model, or --replies and/or --write-prompts")
    if options.replies and not options.replies.is_dir():
        parser.error(f"{options.replies} is not a folder")
    if options.replies and options.write_prompts and options.replies.resolve() == options.write_prompts.resolve():
        parser.error("prompts and replies have the same names, so they need different folders")
    if not options.data and set(chosen) & set(PUBLIC):
        parser.error("logchunks and conversations need --data")
    model = Model(options.model or RECORDED, options.replies, options.write_prompts)
    try:
        with nullcontext() if options.model else serving(model.answer):
            for run in chosen:
                run(model, options.data)
    except UsageError as error:
        parser.error(str(error))
    accepted = [attempt for attempt in model.attempts if attempt.accepted]
    repaired = sum(attempt.replies > 1 for attempt in accepted)
    print(f"\nAccepted: {len(accepted)} of {len(model.attempts)} filters, {repaired} of them after one repair.")
    if model.unanswered:
        print(f"No recorded reply for {len(model.unanswered)} prompts.")


if __name__ == "__main__":
    main()
