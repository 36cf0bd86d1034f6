"""Capitals and spaces, learnt from a few stories and from the plot."""

import pytest

from storytool.models.pointer.spelling import Spelling, fold, split_pieces

STORIES = [
    "Rose came. We met Rose.",
    "Rose left. They told Rose.",
    'A rose grew. The rose was new, and it hurt the dogs, so I said, "Go home."',
    "The rose cost $5 in Paris. It's a well-kept rose! Dogs like dogs.",
]


@pytest.mark.parametrize(
    ("plot", "begun", "ending"),
    [
        ("It grew.", "", " In Paris, I met a well-kept rose."),
        ("It grew.", "", " It's Paris's rose, and it cost $7!"),
        ("It grew.", "", ' I said, "Go home."'),
        ("Rose sat.", "", " We told Rose."),
        ("Dogs sat.", "", " I like dogs."),
        ("McZed sat.", "", " I met McZed."),
        ("I got an iPod for $3.50.", "", " The iPod cost $3.50."),
        ("I left New York. It was new.", "", " I like New York, and a new rose."),
        ("It grew.", "At last", ", the rose left."),
        ("It grew.", 'Zed said, "We like', ' Zed."'),
    ],
)
def test_folded_words_are_written_as_a_person_would(plot, begun, ending):
    stories = list(map(split_pieces, STORIES))
    spelling = Spelling.learn(stories, {word for story in stories for word in fold(story)})
    words = fold(split_pieces(ending))
    assert spelling.write(words, story=split_pieces(plot), begun=split_pieces(begun)) == ending
