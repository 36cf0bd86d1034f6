"""The pointer-generator's equations, on cases small enough to work out."""

from itertools import product

import pytest
import torch

from storytool.models.pointer.network import Architecture, Generator
from storytool.models.pointer.search import beam_search, greedy, roll_out, sample
from storytool.models.pointer.vocabulary import END, START, UNKNOWN, Vocabulary
from storytool_train.pointer import objective
from storytool_train.pointer.examples import Buckets, Example
from storytool_train.pointer.objective import Objective
from storytool_train.pointer.rewards import REWARDS
from storytool_train.recipe import PointerGenerator

VOCABULARY = Vocabulary(["<unknown>", "<start>", "<end>", "ran", "sat"])
RAN, SAT, ZED = 3, 4, 5
STORY = Example.of(["zed", "ran", "zed", "sat"], ["zed", "sat"], VOCABULARY)
SHORTER = Example.of(["ran", "yan"], ["yan", "xi", "ran"], VOCABULARY)


def tiny(*, pointer=True, seed=0):
    torch.manual_seed(seed)
    generator = Generator(Architecture(len(VOCABULARY), 8, 6, pointer, 10))
    for parameter in generator.parameters():
        torch.nn.init.normal_(parameter, std=0.6)
    return generator


def distributions(generator, plot, ending):
    memory, step = generator.encode([plot])
    for word in [START, *ending[:-1]]:
        step = generator.step(memory, step, generator.embed(torch.tensor([word])))
        yield generator.final_distribution(memory, step)[0]


def read(generator, plot, endings):
    return generator.read(*generator.encode([plot] * len(endings)), endings)


def attend_evenly(generator):
    torch.nn.init.zeros_(generator.attention.score.weight)
    return generator


@pytest.mark.parametrize("pointer", [True, False])
def test_the_final_distribution_sums_to_one_and_gives_the_likelihood(pointer):
    generator, stories = tiny(pointer=pointer), [STORY, SHORTER]
    memory, first = generator.encode([one.plot for one in stories])
    together = generator.read(memory, first, [one.ending for one in stories])
    for story, found in zip(stories, together.log_probability, strict=True):
        steps = torch.stack(list(distributions(generator, story.plot, story.ending)))
        assert steps.sum(1).tolist() == pytest.approx([1] * len(steps))
        words = [one if pointer or one < ZED else UNKNOWN for one in story.ending]
        torch.testing.assert_close(found, steps[range(len(steps)), words].log().sum())


def test_padding_changes_no_loss():
    generator, stories = tiny(), [STORY, SHORTER]
    memory, first = generator.encode([one.plot for one in stories])
    together = torch.stack(generator.read(memory, first, [one.ending for one in stories]))
    alone = [torch.stack(read(generator, one.plot, [one.ending])) for one in stories]
    torch.testing.assert_close(together, torch.cat(alone, 1))


def test_an_unknown_name_is_copied_with_the_attention_of_all_its_mentions():
    generator = attend_evenly(tiny())
    for parameter in generator.generation_probability.parameters():
        torch.nn.init.zeros_(parameter)
    assert STORY.plot == [ZED, RAN, ZED, SAT]
    # It copies half the time, and two of the four words are the name.
    assert next(distributions(generator, STORY.plot, [END]))[ZED].item() == pytest.approx(1 / 4)
    assert next(distributions(tiny(pointer=False), STORY.plot, [END]))[ZED] == 0


def test_coverage_penalises_attending_again():
    def loss(generator, **settings):
        return Objective(generator, PointerGenerator(**settings)).loss([STORY]).item()

    # Of three steps that attend alike, the last two are wholly repeats.
    even = attend_evenly(tiny())
    assert loss(even, coverage_weight=1) - loss(even) == pytest.approx(2)
    fresh = tiny()
    fresh.attention.forward = lambda _memory, _hidden, covered: torch.eye(4)[covered.argmin(1)]
    assert loss(fresh, coverage_weight=1) == loss(fresh)


def test_the_mixed_loss_takes_off_the_cosine_of_plot_and_ending():
    generator = tiny()
    memory, step = generator.encode([STORY.plot])
    plot = step.hidden
    for word in START, ZED, SAT:
        step = generator.step(memory, step, generator.embed(torch.tensor([word])))
    plain, mixed = (
        Objective(generator, PointerGenerator(semantic_weight=weight)).loss([STORY])
        for weight in (0, 1)
    )
    torch.testing.assert_close(plain - mixed, torch.cosine_similarity(plot, step.hidden - plot)[0])


@pytest.mark.parametrize("rewarded", [True, False])
def test_a_sample_becomes_likelier_only_if_it_beats_the_greedy_ending(rewarded, monkeypatch):
    good, bad = [ZED, RAN, END], [RAN, RAN, RAN, END]
    written = {sample: good, greedy: bad} if rewarded else {sample: bad, greedy: good}
    monkeypatch.setattr(objective, "roll_out", lambda *arguments: [written[arguments[-1]]])
    generator = tiny()
    before = read(generator, STORY.plot, [written[sample]]).log_probability

    def loss(share):
        settings = PointerGenerator(reinforcement=share, reward="ROUGE-L")
        return Objective(generator, settings).loss([STORY])

    # One ending has half of the reference, and the other none.
    torch.testing.assert_close(loss(1), (-0.5 if rewarded else 0.5) * before[0])
    torch.testing.assert_close(loss(0.95), 0.95 * loss(1) + 0.05 * loss(0))
    loss(1).backward()
    torch.optim.SGD(generator.parameters(), lr=0.01).step()
    assert (read(generator, STORY.plot, [written[sample]]).log_probability > before) == rewarded


@pytest.mark.parametrize("name", REWARDS)
def test_a_reward_tells_near_misses_apart(name):
    texts = "al ran all the way home .", "al ran off to his home .", "bo sat in a red chair .", ""
    endings = [text.split() for text in texts]
    exact, near, far, _ = REWARDS[name](endings, [endings[0]] * 3 + [["it", "snowed"]])
    assert exact > near > far >= 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("begun", [[], [SAT, ZED]])
def test_a_wide_beam_matches_exhaustive_search(seed, begun):
    generator = tiny(seed=seed)
    endings = [
        [*words, END] for size in range(3) for words in product([RAN, SAT, ZED], repeat=size)
    ]

    def score(ending):
        steps = list(distributions(generator, STORY.plot, begun + ending))[len(begun) :]
        return torch.stack(steps)[range(len(ending)), ending].log().mean().item()

    found = beam_search(
        generator, STORY.plot, width=64, begun=begun, forbidden=lambda _: [UNKNOWN, START], limit=3
    )
    assert [ids for _, ids in found] == sorted(endings, key=score, reverse=True)
    assert [one for one, _ in found] == pytest.approx([score(ids) for _, ids in found], abs=1e-5)


def test_samples_follow_the_model():
    generator, count = tiny(), 1000
    samples = roll_out(generator, *generator.encode([STORY.plot] * count), sample)
    for ending in [END], [ZED, END], [RAN, END], [ZED, ZED, END]:
        wanted = read(generator, STORY.plot, [ending]).log_probability.exp().item()
        spread = (wanted / count) ** 0.5
        assert samples.count(ending) / count == pytest.approx(wanted, abs=4 * spread)


def test_buckets_hold_each_example_once_among_those_of_like_length():
    def stream(number):
        return Example.of(["ran"] * (1 + number % 3 * 10), [str(number)], VOCABULARY)

    buckets = Buckets(stream, batch=4, epoch=12)
    drawn = [buckets[number] for number in range(24)]
    assert sorted(int(one.reference[0]) for one in drawn) == list(range(24))
    assert all(len({one.size for one in drawn[at : at + 4]}) == 1 for at in range(0, 24, 4))
    assert Buckets(stream, batch=4, epoch=12)[17].reference == drawn[17].reference
