from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from extractor.engine.pack import MARKER_TOKENS, Offer, pack


@st.composite
def offers(draw):
    lines = sorted(draw(st.sets(st.integers(1, 12), min_size=1, max_size=8)))
    worth, tokens = ([draw(st.integers(low, 30)) for _ in lines] for low in (0, 1))
    return Offer(np.array(lines), np.array(worth, np.float32), np.array(tokens, np.float32), 14)


@given(offers())
def test_at_a_given_price_no_choice_is_better(offer):
    def profit(kept):
        return offer.worth[kept].sum() - offer.cost(kept)

    best = max(profit(np.array(kept)) for kept in product([False, True], repeat=len(offer.lines)))
    assert profit(pack(offer._replace(worth=offer.worth / 1024), 1e6, 1 / 1024)) == best


@given(offers(), st.integers(8, 100))
def test_the_choice_fits_the_budget_with_its_markers(offer, budget):
    assert offer.cost(pack(offer, budget, 1e-8)) <= budget


def test_a_gap_is_filled_only_if_its_marker_would_cost_more():
    tokens = np.array([9, MARKER_TOKENS - 1, 9, MARKER_TOKENS + 1, 9], np.float32)
    offer = Offer(np.arange(5), np.array([1, 0, 1, 0, 1], np.float32), tokens, 5)
    assert pack(offer, 1000, 1e-3).tolist() == [True, True, True, False, True]
