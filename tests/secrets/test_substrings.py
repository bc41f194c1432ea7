from hypothesis import given, settings
from hypothesis import strategies as st

from core.secrets import substrings

LETTERS = "ab-é\0😀"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.text(LETTERS, min_size=4, max_size=60), max_size=6),
    st.lists(st.text(LETTERS, max_size=9) | st.integers(0, 5), max_size=6),
)
def test_it_finds_what_a_search_for_each_string_finds(strings, pieces):
    """A number stands for the string at that place."""
    text = "".join(p if isinstance(p, str) else "".join(strings[p : p + 1]) for p in pieces)
    index = substrings.Substrings()
    for string in strings:
        index.add(string)
        index.found_in(text)  # strings are added between searches
    found = index.found_in(text)
    assert sorted(found) == sorted({each for each in strings if each in text})
