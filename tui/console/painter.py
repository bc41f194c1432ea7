"""Turns a theme's roles into Textual's styles, strips and style sheet variables."""

from __future__ import annotations

from rich.cells import cell_len
from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip
from textual.theme import Theme as TextualTheme

from themes.loader import Theme
from tui.presentation.lines import Line, fit, width_of

_TERMINALS_OWN = "ansi_default"
_ANSI_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_ATTRIBUTES = ("bold", "italic", "underline", "reverse")
_ASCII = str.maketrans("│─╭╮╰╯┌┐┘└├┤┬┼┃█━╸╺╌…→←·↑↓✓▁▂▃▄▅▆▇", "|-++++++++++++#####.~><-^vv       ")


def _css_colour(colour: RichColor | None) -> str:
    if colour is None or colour.is_default:
        return _TERMINALS_OWN
    if colour.number is not None and colour.number < 2 * len(_ANSI_NAMES):
        bright, number = divmod(colour.number, len(_ANSI_NAMES))
        return f"ansi_{'bright_' * bright}{_ANSI_NAMES[number]}"
    return colour.get_truecolor().hex


class Painter:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self._styles: dict[str, Style] = {}

    def style(self, roles: str) -> Style:
        if roles not in self._styles:
            self._styles[roles] = self.theme.style(roles).update_link(None)
        return self._styles[roles]

    def strip(self, line: Line, width: int) -> Strip:
        return Strip([Segment(text, self.style(roles)) for text, roles in fit(line, width)], width)

    def text(self, line: Line, width: int | None = None) -> Text:
        """For Textual's own widgets, which would read a plain string as markup.

        The widget's background shows through, so that its cursor does.
        """
        text = Text(no_wrap=True, end="")
        for part, roles in fit(line, width_of(line) if width is None else width):
            text.append(part, sum((self.theme.styles[role] for role in roles.split()), Style()))
        return text

    def for_textual(self) -> TextualTheme:
        """The style sheet has `$ROLE-color`, `$ROLE-background` and `$ROLE-style` of each role."""
        variables = dict.fromkeys(("ansi-foreground", "ansi-background"), _TERMINALS_OWN)
        for role in self.theme.styles:
            style, name = self.style(role), role.replace("_", "-")
            attributes = " ".join(each for each in _ATTRIBUTES if getattr(style, each))
            variables[f"{name}-color"] = _css_colour(style.color)
            variables[f"{name}-background"] = _css_colour(style.bgcolor)
            variables[f"{name}-style"] = attributes or "none"
        ground = variables["text-background"]
        return TextualTheme(
            f"gitops-{id(self)}",  # a user's file may have any name, and may have been edited
            primary=variables["accent-color"],
            foreground=variables["text-color"],
            background=ground,
            surface=ground,
            panel=variables["bar-background"],
            dark=Color.parse(ground).brightness < 0.5,
            ansi=ground.startswith("ansi_"),
            variables=variables,
        )


def to_ascii(text: str) -> str:
    """Keeps the width, so that columns stay in line."""
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(_ASCII))


class AsciiOnly(LineFilter):
    """For a terminal whose locale is not UTF-8."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style) for text, style, _ in segments]
