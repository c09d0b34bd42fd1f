from benchmarks.questions import QUESTIONS
from benchmarks.questions.__main__ import fault, output_of
from extractor.store import open_store, originals


def test_every_question_has_an_answer():
    assert len(QUESTIONS) == 20 and all(question.answer(output_of(question)) for question in QUESTIONS)


def test_only_a_right_answer_by_our_own_command_scores(store_folder):
    question = QUESTIONS[-1]
    handle = originals.keep(open_store(), output_of(question).encode(), "")
    reply = (
        f"```sh\nextractor expand {handle} \\\n  --rewrite --filter 'OUTPUT = len(grep(r\"^shop-http-.*[|]\"))'\n```"
    )
    assert fault(question, reply, str(store_folder)) == ""
    assert fault(question, reply.replace("[|]", ""), str(store_folder)).startswith("wanted")
    assert fault(question, "echo 1", str(store_folder)) == "not an expand command"
