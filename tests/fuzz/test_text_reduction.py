"""The reducer, on conditions that need no compiler."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wavec.check.reducing.outline import Outline, tidied
from wavec.check.reducing.reducer import reduce_text


def statements(text):
    outline = Outline(text)
    return [outline.text_of(span) for span in outline.statement_lists()[0]]


@pytest.mark.parametrize(
    "parts",
    [
        ["if (a) x = 1; else { y = 2; }", "z++;"],
        ["do { x++; } while (x < 3);", "while (y) { y--; }", "do x++; while (x);"],
        ["struct S { int a; };", "int r[2] = {1, 2};", "void f() { }"],
        ["#define A(x) \\\n  (x; {", 'printf("};");', "for (;;) { }"],
    ],
)
def test_text_is_cut_at_the_ends_of_statements(parts):
    assert statements(" /* ; } */\n".join(parts).replace("{ /* ; } */", "{")) == parts


def test_statements_nesting_and_operands_all_go():
    text = """
        // A comment.
        int unused() { return 3; }
        void main() {
          a = 1;
          for (int i = 0; i < 4; i++) {
            switch (i) {
              case 1: { if (a) { b = 2; } else { c = 7 + max(x, (needle * 3)); } break; }
            }
          }
          d = 4;
        }"""

    def holds(text):
        return all(part in text for part in ("void main() {", "c = ", "needle"))

    assert reduce_text(text, holds) == "void main() {\n  c = needle;\n}\n"


def test_it_stops_when_told_to():
    assert reduce_text("a; b;\n", lambda text: True, may_go_on=lambda: False) == "a; b;\n"


def test_strings_and_directives_keep_their_spaces():
    text = '#define A  ( 1 )\nprintf( "a  b" );\n'
    assert tidied(text + "f( a  + b ) ;") == text + "f(a + b);\n"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*'(){}[];,=+:#"\nx0 ', "do ", "else ", "/*", "break;"])))
def test_any_text_is_reduced_to_one_that_still_holds(pieces):
    text = "".join(pieces)
    count = text.count("x")
    assert reduce_text(text, lambda each: each.count("x") == count).count("x") == count
