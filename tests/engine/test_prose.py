from extractor import reduce
from tests.support import fixture

RUNBOOK = fixture("prose/runbook").decode()


def test_prose_is_unchanged_by_default():
    assert reduce(RUNBOOK).text == RUNBOOK


def test_the_relevant_section_is_whole():
    text = reduce(RUNBOOK, goal="restore a backup", budget=400).text
    sections = RUNBOOK.split("\n## ")[1:]
    assert next(section for section in sections if section.startswith("Backups")).strip() in text


def test_a_budget_alone_gives_the_titles_and_takes_no_comment_for_one():
    example = "```\n" + "# first make a copy of the data and check it\nshop backup\n" * 5 + "```\n"
    sections = [f"## Topic {n}\n\nThis is all there is to say about the subject.\n\n{example}\n" for n in range(30)]
    text = reduce("".join(sections), budget=700).text
    assert all(f"## Topic {n}\n" in text for n in range(30))


def test_underlined_headings_divide_too():
    sections = [f"Topic {n}\n--------\n\nThis is all there is to say about the subject.\n\n" for n in range(150)]
    sections[90] = "Proxies\n-------\n\nSet the address first.\n\nThen restart the client and wait.\n\n"
    assert sections[90].strip() in reduce("".join(sections), goal="proxy or proxies", budget=200).text


def test_without_headings_the_matching_paragraph_is_kept():
    paragraphs = [f"第{n}段介绍商店的日常运营，没有特别需要注意的内容。\n\n" for n in range(150)]
    paragraphs[99] = "数据库连接超时的时候，请先检查防火墙。\n\n"
    assert paragraphs[99].strip() in reduce("".join(paragraphs), goal="为什么连接超时", budget=200).text


def test_a_help_text_is_whole():
    text = "Usage: shop [options]\n" + "".join(f"  --limit-{n} <size>  Limit of queue {n}\n" for n in range(400))
    assert reduce(text, command="shop --help").text == text


def test_a_document_that_quotes_logs_is_whole():
    log = "".join(f"2026-03-04 12:00:{n:02} INFO synced {n} rows\n" for n in range(40))
    text = "".join(f"## Case {n}\n\nThe sync stalls.\n\n```\n{log}```\n\nStill open.\n\n" for n in range(8))
    assert reduce(text, command="tracker show").text == text


def test_a_manual_is_divided_by_its_indentation():
    entries = [f"  --topic-{n}\n      This is all that there is to say about the subject.\n\n" for n in range(600)]
    entries[200] = "  --proxy\n      Set the address first.\n      Then restart the client.\n\n"
    result = reduce("OPTIONS\n" + "".join(entries), goal="How do I set a proxy address?")
    assert "OPTIONS\n" in result.text and entries[200].rstrip() in result.text
    assert result.tokens_after < result.tokens_before / 3


def test_a_question_about_two_things_gets_both():
    filler = "".join(
        f"## Topic {n}\n\nThe shop keeps a record of this, and it is shown to the staff.\n\n" for n in range(150)
    )
    refunds = "## Refund status codes\n\nRefund status 417 means that the card has expired.\n\n"
    wrapping = "## Extras\n\nAn order can be wrapped as a present for two euros.\n\n"
    text = f"# Manual\n\n{filler}{refunds}{filler}{wrapping}{filler}"
    result = reduce(text, goal="Can it be wrapped, and what does refund status 417 mean?").text
    assert "card has expired" in result and "two euros" in result and len(result) < 1000


def test_a_question_about_an_option_gets_its_entry():
    def entry(name, text):
        return f"       --{name}\n              {text}\n\n"

    others = [
        entry(f"mode{n}", f"With --prune, old copies of the files that match are pruned {n}.") for n in range(1500)
    ]
    others[1200] = entry("prune", "This frees the space that nothing refers to.")
    text = "NAME\n       backup - keep copies of your files\n\nOPTIONS\n" + "".join(others)
    assert (
        "frees the space" in reduce(text, goal="Does --prune touch old copies that match?", command="man backup").text
    )
