import json
import time
from itertools import pairwise

import pytest

from extractor import Reducer, expand, reduce_request
from extractor.agents.apis import blocks
from extractor.core.tokens import estimate
from extractor.prices import Cache, pricing
from tests.gateway.talk import FORMATS, Turn, bash, handle_in, outputs, read, request, source
from tests.support import failed_run

READS = [read(f"m{n}.py", source(40, f"part{n}")) for n in range(40)]
LONG = [read(f"m{n}.py", source(15, f"part{n}")) for n in range(80)]
CACHED = {"cache_control": {"type": "ephemeral"}, "model": "claude-sonnet-4-6"}
BINDING = CACHED | {"model": "claude-opus-5-6"}  # it refuses a change before signed thinking
IDLE = [bash(f"echo {n}", "ok") for n in range(14)]


def replay(turns, format="anthropic", fields=(), **options):
    """Two workers take turns."""
    workers = Reducer(), Reducer()
    bodies = (request(turns[: count + 1], format, **dict(fields)) for count in range(len(turns)))
    return [outputs(workers[count % 2].reduce_request(body, "prune", **options)) for count, body in enumerate(bodies)]


def rewrites(requests):
    return sum(later[: len(earlier)] != earlier for earlier, later in pairwise(requests))


def size(texts):
    return estimate("".join(texts).encode())


@pytest.mark.parametrize("format", FORMATS)
def test_old_reads_shrink_in_batches_and_stay_shrunk(format):
    requests = replay(READS, format)
    last = requests[-1]
    assert 0 < rewrites(requests) <= 7 and size(last) < size(turn.output for turn in READS) / 2
    assert last[-3:] == [turn.output for turn in READS[-3:]]
    assert last[0].startswith("[cut 1-160: has part0_total_0 ") and expand(handle_in(last[0])) == READS[0].output
    assert outputs(Reducer().reduce_request(request(READS, format))) == last


def test_it_is_opt_in_and_can_be_turned_on_later():
    body = request(READS)
    assert reduce_request(body) is body
    assert size(outputs(reduce_request(body, history="prune"))) < size(outputs(body)) / 2


def test_a_small_saving_before_a_long_history_waits_until_the_cache_has_expired(monkeypatch):
    plans = [Turn("Task", {"prompt": f"Plan {n}"}, source(100, f"plan{n}")) for n in range(14)]
    turns, now = [READS[0], *plans], time.time()
    assert rewrites(replay(turns[:-1], fields=CACHED)) == 0
    monkeypatch.setattr(time, "time", lambda: now + 400)
    assert outputs(reduce_request(request(turns, **CACHED), "prune"))[0] != READS[0].output


def test_a_file_stays_while_the_agent_works_on_it():
    edit = Turn("Edit", {"file_path": "/repo/m0.py", "old_string": "a", "new_string": "b"}, "ok")
    turns = [READS[0], *(turn for other in READS[1:20] for turn in (other, edit))]
    first, second, *_ = replay(turns)[-1]
    assert first == READS[0].output and second != READS[1].output


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_written_long_ago_shrinks_in_its_call(format):
    write = Turn("Write", {"file_path": "cart.py", "content": source(200)}, "ok")
    script = bash(f"cat > shop.py << 'EOF'\n{source(200, 'shop')}EOF", "")
    body = request([write, script, *IDLE], format)
    sent = json.dumps(reduce_request(body, "prune"))
    assert len(sent) < len(json.dumps(body)) / 4 and "cat > shop.py << 'EOF'" in sent and "cart.py" in sent
    assert expand(handle_in(sent[: sent.index("cat > shop.py")])) == source(200)
    assert json.dumps(Reducer().reduce_request(body)) == sent


def test_a_written_file_stays_while_the_agent_edits_it():
    write = Turn("Write", {"file_path": "cart.py", "content": source(200)}, "ok")
    edit = Turn("Edit", {"file_path": "cart.py", "old_string": "a\n", "new_string": "b\n"}, "ok")
    body = request([write, *(turn for other in READS[:20] for turn in (other, edit))])
    sent = reduce_request(body, "prune")
    assert sent["messages"][1] == body["messages"][1] and outputs(sent)[1] != READS[0].output


def test_pruned_json_parses_and_keeps_names():
    tools = [{"about": "Does a thing with a file. " * 6, "name": f"tool_{n}x"} for n in range(12)]
    text = replay([Turn("route", {}, json.dumps(tools)), *IDLE], fields={"model": "claude-sonnet-4-6"})[-1][0]
    assert json.loads(text) != tools and all(tool["name"] in text for tool in tools)


def bill(turns, history):
    cache, fields = Cache(), CACHED | {"system": "Be brief."}
    bodies = [reduce_request(request(turns[: n + 1], **fields), history) for n in range(len(turns))]
    assert all(str(body).count("cache_control") <= 4 for body in bodies)
    return [cache.charge(blocks.of(body), pricing()) for body in bodies]


def test_a_batch_is_read_from_the_cache_up_to_where_it_starts():
    kept, pruned = bill(LONG, "keep"), bill(LONG, "prune")
    batches = [now for before, now in pairwise(pruned) if now.read < sum(before)]
    assert len(batches) > 1 and 0 < batches[0].read < batches[-1].read
    assert sum(usage.weighted(pricing()) for usage in pruned) < 0.9 * sum(usage.weighted(pricing()) for usage in kept)


def test_cheaper_cache_reads_make_a_batch_wait_longer_unless_the_user_sets_the_price(monkeypatch, tmp_path):
    def first_batch(model):
        monkeypatch.setenv("EXTRACTOR_STORE", str(tmp_path / f"{model}{len(list(tmp_path.iterdir()))}"))
        requests = replay(LONG, fields=CACHED | {"model": model})
        return next((turn for turn, sent in enumerate(requests) if sent[0] != LONG[0].output), len(LONG))

    dear, cheaper, cheapest = map(first_batch, ["claude-sonnet-4-6", "claude-sonnet-5-6", "claude-fable-5-2"])
    assert dear < cheaper < cheapest
    monkeypatch.setenv("EXTRACTOR_PRICES", "read=0.1")
    assert first_batch("claude-fable-5-2") == dear


def test_an_agent_that_comes_back_to_a_file_after_a_long_time_keeps_the_others_as_long():
    idle = [bash(f"echo {n}", "ok") for n in range(30)]
    for name, is_kept in ("m0.py", True), ("other.py", False):
        last = Turn("Edit", {"file_path": f"/repo/{name}", "old_string": "a", "new_string": "b"}, "ok")
        body = request([READS[0], *idle[:5], READS[1], *idle, last], model="claude-sonnet-4-6")
        assert (outputs(reduce_request(body, "prune"))[6] == READS[1].output) == is_kept


def test_a_pruned_run_still_looks_failed():
    text = replay([bash("pytest", failed_run(40)), *READS])[-1][0]
    assert "1 failed, 40 passed" in text and "test_case_20" not in text


def test_targets_stay():
    part = "".join(READS[0].output.splitlines(True)[40:80])
    sent = outputs(reduce_request(request([*READS, read("copy.py", part)]), history="prune"))
    assert "40 results up" in sent[-1] and part.partition("\n")[2] in sent[0] != READS[0].output


def test_targets_of_a_result_that_came_already_reduced_stay(tmp_path):
    turns = [READS[0], READS[0], *IDLE]
    body = Reducer(store=tmp_path / "elsewhere").reduce_request(request(turns))
    assert outputs(reduce_request(body, history="prune"))[0] == READS[0].output


def test_a_context_limit_is_kept_whatever_the_cost():
    requests = replay(READS[:20], context_limit=6000)
    assert max(map(size, requests)) <= 6000 and rewrites(requests) <= 7
    assert all(sent[-1] == turn.output for sent, turn in zip(requests, READS, strict=False))


SIGNED = [turn._replace(signed=True) for turn in READS]


def test_never_before_signed_thinking_and_that_is_said_once(caplog, monkeypatch):
    monkeypatch.setattr("extractor.gateway.gateway._said", set())
    assert rewrites(replay(SIGNED[:20], fields=BINDING, context_limit=3000)) == 0
    assert caplog.text.count("nothing before signed thinking will be pruned") == 1


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-fable-5", "us.anthropic.claude-opus-5-20260101-v1:0"])
def test_a_model_that_does_not_check_its_thinking_is_pruned(model):
    assert rewrites(replay(SIGNED[:20], fields=CACHED | {"model": model}, context_limit=3000)) > 0


def test_before_signed_thinking_the_provider_clears_in_batches():
    own = {"type": "clear_thinking_20251015", "keep": "all"}
    signed = [turn._replace(signed=True) for turn in LONG]
    turns, fields, cleared = [*signed, signed[0]], BINDING | {"context_management": {"edits": [own]}}, []
    for count in range(1, len(turns) + 1):
        body = Reducer().reduce_request(request(turns[:count], **fields), "prune")
        first, *ours = body["context_management"]["edits"]
        assert first == own and outputs(body) == [turn.output for turn in turns[:count]]  # no marker points at m0.py
        cleared += [count - edit["keep"]["value"] for edit in ours]
    assert cleared == sorted(cleared) and 0 < len(set(cleared)) < 5


def test_excluded_tools_and_expansions_stay():
    turns = [READS[0], bash("extractor expand x1", READS[1].output), *IDLE]
    assert rewrites(replay(turns, exclude=["Read"], context_limit=100)) == 0


def test_instructions_and_the_users_words_do_not_go_stale():
    words = "".join(f"Rule {n}: leave the module number {n} as it is.\n" for n in range(200))
    refusal = bash("rm -r old", f"The user doesn't want to proceed with this tool use. The user said:\n{words}")
    turns = [Turn("Skill", {"skill": "style"}, words), refusal, *READS]
    sent = outputs(reduce_request(request(turns), history="prune"))
    assert sent[:2] == [words, refusal.output] and sent[2] != READS[0].output


@pytest.mark.parametrize("status", ["exited with code 0", "exited with code 3", "running with session ID 7"])
def test_a_stub_keeps_the_hosts_header_only_if_it_still_matters(status):
    text = f"Chunk ID: 1a\nWall time: 0.1 seconds\nProcess {status}\nOutput:\n{source(30)}"
    stub = replay([bash("./show", text), *IDLE[:3]], context_limit=100)[-1][0]
    assert (status in stub) == (status != "exited with code 0") and expand(handle_in(stub)) == text
