from itertools import pairwise

import pytest

from extractor import Reducer, expand, reduce_request
from extractor.core.tokens import estimate
from tests.gateway.talk import FORMATS, Turn, bash, handle_in, outputs, read, request, source
from tests.support import failed_run

READS = [read(f"m{n}.py", source(40, f"part{n}")) for n in range(40)]
IDLE = [bash(f"echo {n}", "ok") for n in range(14)]


def replay(turns, format="anthropic", **options):
    """Two workers take turns."""
    workers = Reducer(), Reducer()
    bodies = (request(turns[: count + 1], format) for count in range(len(turns)))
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


def test_a_small_saving_before_a_long_history_does_not_pay():
    writes = [Turn("Write", {"file_path": f"n{n}", "content": source(200)}, "ok") for n in range(14)]
    assert rewrites(replay([READS[0], *writes])) == 0


def test_a_read_goes_sooner_once_its_file_is_edited():
    big = read("cart.py", source(200))
    edit = Turn("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"}, "ok")
    assert replay([big._replace(id="a"), *IDLE[:9]])[-1][0] == big.output
    assert replay([big._replace(id="b"), edit, *IDLE[:8]])[-1][0] != big.output


def test_a_pruned_run_still_looks_failed():
    text = replay([bash("pytest", failed_run(40)), *READS[:20]])[-1][0]
    assert "1 failed, 40 passed" in text and "test_case_20" not in text


def test_targets_stay():
    part = "".join(READS[0].output.splitlines(True)[40:80])
    sent = outputs(reduce_request(request([*READS[:20], read("m0.py", part)]), history="prune"))
    assert "shown 20 results up" in sent[-1] and part in sent[0] != READS[0].output


def test_targets_of_a_result_that_came_already_reduced_stay(tmp_path):
    turns = [READS[0], READS[0], *IDLE]
    body = Reducer(store=tmp_path / "elsewhere").reduce_request(request(turns))
    assert outputs(reduce_request(body, history="prune"))[0] == READS[0].output


def test_a_context_limit_is_kept_whatever_the_cost():
    requests = replay(READS[:20], context_limit=6000)
    assert max(map(size, requests)) <= 6000 and rewrites(requests) <= 7
    assert all(sent[-1] == turn.output for sent, turn in zip(requests, READS, strict=False))


def test_never_before_signed_thinking():
    assert rewrites(replay([turn._replace(signed=True) for turn in READS[:20]], context_limit=3000)) == 0


def test_excluded_tools_and_expansions_stay():
    turns = [READS[0], bash("extractor expand x1", READS[1].output), *IDLE]
    assert rewrites(replay(turns, exclude=["Read"], context_limit=100)) == 0


def test_instructions_and_the_users_words_do_not_go_stale():
    words = "".join(f"Rule {n}: leave the module number {n} as it is.\n" for n in range(200))
    refusal = bash("rm -r old", f"The user doesn't want to proceed with this tool use. The user said:\n{words}")
    turns = [Turn("Skill", {"skill": "style"}, words), refusal, *READS[:20]]
    sent = outputs(reduce_request(request(turns), history="prune"))
    assert sent[:2] == [words, refusal.output] and sent[2] != READS[0].output
