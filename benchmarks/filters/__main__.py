"""Score model-written filters beside the built-in writer.

--model PROVIDER:NAME   ask a live model; this spends money
--replies FOLDER        serve recorded replies (CASE.md, CASE.repair.md) from a loopback server
--write-prompts FOLDER  write each prompt that has no recorded reply, under the name that its reply should have
"""

from argparse import ArgumentParser, RawTextHelpFormatter
from contextlib import nullcontext
from pathlib import Path

from benchmarks.filters.goals import goals
from benchmarks.filters.model import RECORDED, Model
from benchmarks.filters.weak import weak
from benchmarks.loopback import serving
from extractor import UsageError

SETS = {"goals": goals, "weak": weak}


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawTextHelpFormatter)
    parser.add_argument("--set", choices=SETS, default="goals")
    parser.add_argument("--model", metavar="PROVIDER:NAME")
    parser.add_argument("--replies", type=Path, metavar="FOLDER")
    parser.add_argument("--write-prompts", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if bool(options.model) == bool(options.replies or options.write_prompts):
        parser.error("give either --model, or --replies and/or --write-prompts")
    if options.replies and not options.replies.is_dir():
        parser.error(f"{options.replies} is not a folder")
    if options.replies and options.write_prompts and options.replies.resolve() == options.write_prompts.resolve():
        parser.error("prompts and replies have the same names, so they need different folders")
    model = Model(options.model or RECORDED, options.replies, options.write_prompts)
    try:
        with nullcontext() if options.model else serving(model.answer):
            SETS[options.set](model)
    except UsageError as error:
        parser.error(str(error))
    accepted = [attempt for attempt in model.attempts if attempt.accepted]
    repaired = sum(attempt.replies > 1 for attempt in accepted)
    print(f"\nAccepted: {len(accepted)} of {len(model.attempts)} filters, {repaired} of them after one repair.")
    if model.unanswered:
        print(f"No recorded reply for {len(model.unanswered)} prompts.")


if __name__ == "__main__":
    main()
