"""The ways in which people and merges break a text file."""

import re


def _misspelt(line):
    return re.sub(r"([A-Za-z])([A-Za-z])(\w*:)", r"\2\1\3", line, count=1)


def _marked(mark):
    return lambda line: re.sub(r"(: |- |=|$)", lambda found: found[0] + mark, line, count=1)


_OF_ONE_LINE = {
    "indent less": lambda line: line.removeprefix("  "),
    "indent one less": lambda line: line.removeprefix(" "),
    "indent more": lambda line: f"  {line}",
    "tab": lambda line: f"\t{line.lstrip()}",
    "delete": lambda line: "",
    "comment out": lambda line: f"# {line}",
    "repeat": lambda line: f"{line}\n{line}",
    "misspell": _misspelt,
    "lower case": lambda line: re.sub(r"\w+:", lambda found: found[0].lower(), line, count=1),
    "misspell the end": lambda line: f"{line}s",
    "no space": lambda line: line.replace(": ", ":", 1),
    "no colon": lambda line: line.replace(":", "", 1),
    "no key": lambda line: re.sub(r"\w+(: |=)", "", line, count=1),
    "other sign": lambda line: (
        line.replace("=", ": ", 1) if "=" in line else line.replace(": ", "=")
    ),
    "dash": lambda line: re.sub(r"^( *)(- )?", lambda m: m[1] + "- " * (not m[2]), line),
    "separator": lambda line: f"---\n{line}",
    "conflict": lambda line: f"<<<<<<< ours\n{line}\n=======\n{line}\n>>>>>>> theirs",
    **{f"mark {mark}": _marked(mark) for mark in ('"', "'", "[", "{", "*", "&", "!", "{{ ", "|")},
    "braces": lambda line: re.sub(r"(?<=: ).+", lambda found: f"{{{found[0]}}}", line, count=1),
}
SLIPS = [*_OF_ONE_LINE, "join", "swap", "cut off", "carriage returns"]


def broken(text, slip, number):
    lines = text.split("\n")
    line, following = [*lines[number : number + 2], ""][:2]
    match slip:
        case "join":
            lines[number : number + 2] = [f"{line} {following.lstrip()}"]
        case "swap":
            lines[number : number + 2] = [following, line]
        case "cut off":
            lines[number:] = [line[:-1]]
        case "carriage returns":
            return "\r\n".join(lines)
        case _:
            lines[number] = _OF_ONE_LINE[slip](line)
    return "\n".join(lines)
