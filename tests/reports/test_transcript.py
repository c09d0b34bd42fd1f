from extractor.reports.transcripts.claude_code import turns
from tests.reports.conversations import assistant, result, use, user, words


def histories(*records):
    return {turn.reply_id: [message["content"] for message in turn.body["messages"]] for turn in turns(records)}


def test_a_reply_in_fragments_with_parallel_calls_is_one_request():
    assert histories(
        user("u", None, "go"),
        assistant("a1", "u", "first", words("Both.")),
        assistant("a2", "a1", "first", use(1)),
        user("r1", "a2", [result(1, "one")]),
        assistant("a3", "a2", "first", use(2)),
        user("r2", "a3", [result(2, "two")]),
        {"type": "progress", "uuid": "p", "parentUuid": "r1"},
        assistant("b", "p", "second", words("Done.")),
    ) == {
        "first": [[words("go")]],
        "second": [[words("go")], [words("Both."), use(1), use(2)], [result(1, "one"), result(2, "two")]],
    }


def test_a_rewind_leaves_the_abandoned_branch_out_of_later_requests():
    found = histories(
        user("u", None, "go"),
        assistant("a", "u", "first", words("Which way?")),
        user("left", "a", "left"),
        assistant("b", "left", "second", words("A wall.")),
        user("right", "a", "right"),
        assistant("c", "right", "third", words("A door.")),
    )
    assert list(found) == ["first", "second", "third"]
    assert found["third"] == [[words("go")], [words("Which way?")], [words("right")]]


def test_a_compaction_and_a_subagent_start_afresh():
    found = histories(
        user("u", None, "go"),
        assistant("a", "u", "first", words("Going.")),
        user("s", None, "look") | {"isSidechain": True},
        assistant("t", "s", "side", words("Seen.")) | {"isSidechain": True},
        {"type": "system", "subtype": "compact_boundary", "uuid": "c", "parentUuid": None, "logicalParentUuid": "a"},
        user("v", "c", "summary") | {"isCompactSummary": True},
        assistant("b", "v", "second", words("Going on.")),
    )
    assert (found["side"], found["second"]) == ([[words("look")]], [[words("summary")]])


def test_doubled_records_broken_links_and_the_hosts_own_replies():
    opening = user("u", None, "go"), assistant("a", "u", "first", words("Going."))
    assert histories(
        {"type": "summary", "summary": "A walk", "leafUuid": "a"},
        *opening,
        *opening,
        user("v", "missing", "on"),
        assistant("e", "v", "error", words("API Error"), model="<synthetic>"),
        assistant("b", "v", "second", words("On.")),
        {"type": "user", "uuid": ["odd"], "parentUuid": {}, "message": {"content": 7}},
    ) == {"first": [[words("go")]], "second": [[words("go")], [words("Going.")], [words("on")]]}
