import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytool.sentences import MAX_SENTENCE_WORDS, split_sentences
from storytool.words import plain_words, split_words


def sentences(text):
    return [sentence.text for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Lee left. So did I.", ["Mr. Lee left.", "So did I."]),
        ('"Go!" she said. "Now. Please."', ['"Go!" she said.', '"Now.', 'Please."']),
        ("‘It’s late. Go,’ he said. “Why?”", ["'It's late.", "Go,' he said.", '"Why?"']),
        ("A wrapped\r\nline. Next.", ["A wrapped line.", "Next."]),
        ("# Title\nIt began.\n\n- one\n- two", ["Title", "It began.", "one", "two"]),
        ("---\ntitle: A dog.\n---\nIt began.", ["It began."]),
        ("One.\n\n```py\nx = 1. Y\n\nz\n```\nTwo.\n\n* * *\n\nThree.", ["One.", "Two.", "Three."]),
        ("One.\n\n~~~\n\nTwo.\n\n~~~\n\nThree.", ["One.", "Two.", "Three."]),
        ("One.\n\n---\nTom: Hello.\n\n---\nTwo.", ["One.", "Tom: Hello.", "Two."]),
    ],
)
def test_splitting(text, expected):
    assert sentences(text) == expected


def test_a_name_is_one_word_with_or_without_its_possessive():
    assert plain_words("Tom’s cafe\u0301 didn't, _ever_") == [
        *("Tom", "'s", "café", "didn't", ",", "_", "ever", "_")
    ]


def test_text_without_stops_is_cut_and_not_lost():
    lengths = [len(sentence.words) for sentence in split_sentences("on " * 300)]
    assert sum(lengths) == 300
    assert max(lengths) == MAX_SENTENCE_WORDS


@given(st.text("ab Z.!?\"'“’\n\r\té😀,", max_size=80))
def test_every_word_is_in_one_sentence(text):
    assert [word for one in split_sentences(text) for word in one.words] == split_words(text)


@given(st.text("as Z.\"'’\n_-e\u0301…\u037e\u2260", max_size=40))
def test_a_sentence_has_the_same_words_in_plain_spelling(text):
    for sentence in split_sentences(text):
        assert plain_words(sentence.text) == [word.plain for word in sentence.words]
