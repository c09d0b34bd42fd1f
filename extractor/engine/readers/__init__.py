"""The readers: one for each syntax. Each turns text into a tree of records, and has no opinion on what matters."""

from extractor.core.call import Call
from extractor.core.data import data_of
from extractor.core.job import Syntax
from extractor.core.outcome import outcome_of
from extractor.core.output import Output, per_output
from extractor.engine.readers.diff import Diff, is_diff
from extractor.engine.readers.document import Prose, Source
from extractor.engine.readers.json import Json
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.markup import Html, Xml, is_html, is_markup
from extractor.engine.readers.recognition import file_kind, named_file
from extractor.engine.readers.table import Table, delimiter_of

_READERS = {"diff": Diff, "table": Table, "xml": Xml, "html": Html, "source": Source, "prose": Prose, "lines": Lines}


def syntax_of(output: Output, call: Call) -> Syntax:
    """The syntax of the output. The stricter ones are tried first, as a diff holds source code too."""
    if data_of(output):
        return "json"
    outcome = outcome_of(output)
    is_failed_run = outcome.is_final or (outcome.is_ci_job and outcome.failed)
    if not output.text or (is_failed_run and not call.reads):
        return "lines"
    if is_diff(output):
        return "diff"
    if is_markup(output):
        return "html" if is_html(output) else "xml"
    if not named_file(call) and delimiter_of(output):
        return "table"
    return file_kind(output, call) or "lines"


def read_text(output: Output, syntax: Syntax) -> Lines:
    """The tree of an output that is not JSON."""
    return _READERS[syntax](output)


@per_output
def read_json(output: Output) -> Json:
    """The tree of an output's data."""
    data = data_of(output)
    return Json(data.text if data else output.text)
