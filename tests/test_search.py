"""The search among wordings, with a stand-in backbone whose probabilities are known."""

import math
import re

import pytest
import torch

from storytool import Progress
from storytool.models import candidates
from storytool.models.backbone import Reading
from storytool.models.candidates import HEAD_START, Breadth, WordingSearch
from storytool.models.decode import Tape, place_in_draft
from storytool.models.engine import Engine
from storytool.models.past import Past
from storytool.models.prompts import Prompts
from storytool.sentences import split_sentences
from storytool.sketch import Steering
from storytool.windows import Window

# The doubt at which the old wording's score is just its log-probability.
NO_OPINION = 1 / (1 + math.exp(HEAD_START))
OLD = "The dog barked all night."
# Word by word the old sentence is the likeliest, until "barked" has to follow "dog".
CHANCES = {
    "The cat purred all night.": 0.35,
    "The dog purred all night.": 0.25,
    "The dog slept all night.": 0.2,
    OLD: 0.1,
    "The cat slept all night.": 0.05,
    "The cat purred": 0.05,
}


class Known:
    """After the last opening token, it writes one of CHANCES. Its past is the tokens themselves."""

    def __init__(self, prompts):
        self.open, self.passes = prompts.open, 0
        self.answers = {tuple(prompts.answer(text)): chance for text, chance in CHANCES.items()}

    def __call__(self, requests):
        self.passes += 1
        return [self.read(past, tokens) for past, tokens in requests]

    def read(self, past, new):
        tokens = [int(one) for keys, _ in past.memory(0) for one in keys[0]] + list(new)
        rows = torch.stack([self.offer(tokens[: past.length + i + 1]) for i in range(len(new))])
        return Reading(rows, rows, Past((((torch.tensor([tokens]),) * 2,),)))

    def offer(self, tokens):
        start = len(tokens) - tokens[::-1].index(self.open) if self.open in tokens else 0
        written, chances = tuple(tokens[start:]), torch.full((384,), 1e-9)
        for answer, chance in self.answers.items():
            if answer[:-1][: len(written)] == written:
                chances[answer[len(written)]] += chance
        return chances.log()

    def logits(self, final):
        return final


def search(base, breadth, keep=(), blank=(), causal=NO_OPINION):
    prompts = Prompts(base / "tokenizer.json")
    steering = Steering(list(split_sentences(OLD)), keep=keep, blank=blank, freedom=1)
    (sentence,) = steering.sentences
    sketch = steering.sketch(sentence, [causal] * len(sentence.words))
    searching = WordingSearch(prompts, Tape((), Past()), sketch, Window((), (sentence,)))
    backbone = Known(prompts)
    found = Engine(backbone).run(searching.run(breadth), Progress())
    return {one.text: math.exp(one.score) for one in found}, backbone.passes


def test_it_finds_the_likeliest_sentence_where_greedy_decoding_would_not(base):
    found, passes = search(base, Breadth(rounds=1, branches=2, margin=3))
    wanted = ["The cat purred all night.", "The dog purred all night.", OLD]
    assert found == pytest.approx({text: CHANCES[text] for text in wanted}, abs=1e-3)
    assert passes <= 4


def test_a_wide_search_finds_every_whole_wording(base):
    found, _ = search(base, Breadth(rounds=4, branches=4, margin=5))
    whole = {text: chance for text, chance in CHANCES.items() if text.endswith(".")}
    assert found == pytest.approx(whole, abs=1e-3)


def test_a_sentence_that_the_sketcher_hardly_doubts_costs_one_pass(base):
    found, passes = search(base, Breadth(rounds=1, branches=4, margin=0), causal=0.02)
    assert list(found) == [OLD]
    assert passes == 1


def test_turnings_wait_for_the_leader_and_are_dropped_if_it_beats_them(base, monkeypatch):
    breadth, best = Breadth(rounds=1, branches=3, margin=0), "The cat purred all night."
    side_by_side, _ = search(base, breadth)
    assert len(side_by_side) == 4 and max(side_by_side, key=side_by_side.get) == best
    monkeypatch.setattr(candidates, "NEAR_LEAD", 0.1)
    assert list(search(base, breadth)[0]) == [OLD, best]


@pytest.mark.parametrize(
    ("written", "rest"),
    [("", "Aa Bb Cc Aa Dd"), ("Aa", " Bb Cc Aa Dd"), ("Aa X", " Cc Aa Dd"), ("Aa Xy Zz", " Aa Dd")],
)
def test_the_guess_skips_an_old_word_for_each_new_one(written, rest):
    draft = " Aa Bb Cc Aa Dd"
    tokens = [re.findall(r" \w|\w", f" {text}") for text in (written, draft)]
    place = place_in_draft(*tokens, lambda token: token[0] == " ")
    assert "".join(tokens[1][place:]).strip() == rest.strip()


def test_every_wording_obeys_keep_and_blank(base):
    found, _ = search(base, Breadth(rounds=2, branches=4, margin=5), ["dog"], ["barked"])
    assert {"The dog purred all night.", "The dog slept all night."} <= set(found)
    assert all("dog" in text and "barked" not in text for text in found)
