import pytest

from extractor.core.output import Output
from extractor.kinds.goal import relevance, singled_out


def scores(lines, goal):
    return relevance(Output("\n".join(lines).encode()), goal).tolist()


@pytest.mark.parametrize(
    ("goal", "line"),
    [
        ("why did the connection fail", "Connecting to db"),
        ("retry", "max_retries=3"),
        ("timeout", "raise ReadTimeoutError"),
        ("parseHeader is slow", "def parse_header():"),
        ("id", "user_ids"),
        ("status 503", "GET /cart 503"),
        ("ошибка подключения", "ОШИБКИ нет"),
        ("为什么连接失败", "数据库连接超时"),
        ("데이터베이스가 느림", "데이터베이스 연결"),
    ],
)
def test_other_forms_of_a_word_match(goal, line):
    assert scores(["nothing here", line, "nor here"], goal) == [0, 1, 0]


@pytest.mark.parametrize(
    ("goal", "line"),
    [("id", "valid idea"), ("503", "took 15030 ms, 5031"), ("why is the", "why is the"), ("", "a"), ("\ud800 .*", "a")],
)
def test_accidents_do_not_match(goal, line):
    assert scores(["nothing here", line], goal) == [0, 0]


def test_rare_terms_and_whole_names_count_most():
    found = scores(["worker started"] * 50 + ["cart total", "cart_total"], "worker cart_total")
    assert 0 < found[0] < found[-2] < found[-1] == 1


def test_a_match_is_found_at_any_offset():
    lines = ["needle"] * 100_000
    assert min(scores(lines, "needle")) == 1


def test_a_term_that_is_everywhere_is_given_up():
    found = scores(["hay hay hay"] * 100_000 + ["needle"], "needle hay")
    assert (sum(found), found[-1]) == (1, 1)


ROWS = Output(b"".join(b"row %d of the test ok\n" % n for n in range(100, 200)) + b"vfio.h error\nio_uring.h\n")


@pytest.mark.parametrize("goal", ["Give me an overview", "Fix the errors", "Run the tests and fix what fails.", ""])
def test_a_generic_goal_singles_out_nothing(goal):
    assert singled_out(ROWS, goal) == singled_out(ROWS, goal, strict=False) == []


def test_a_question_about_two_things_gets_both():
    assert singled_out(ROWS, "Are the io_uring and vfio headers installed?") == [101, 100]


def test_a_count_is_no_name():
    assert singled_out(ROWS, "List the 150 largest") == []


def test_a_number_is_not_found_among_decimals():
    assert singled_out(Output(b"loss 1.19\n" * 50 + b"epoch 19 done\n"), "epoch 19") == [50]
