"""Changes single options in the text of an AWS config file. configparser's writer would drop every comment."""

import configparser
import io
import re
from dataclasses import dataclass


@dataclass
class _Entry:
    """A section's header or an option, with the numbers of its lines."""

    section: str
    option: str | None  # None for the section's header
    indent: str
    lines: list[int]  # without the comments and blank lines among them


def parse(text: str) -> dict[str, dict[str, str]]:
    """Reads the text as botocore does."""
    parser = configparser.RawConfigParser()
    parser.read_file(io.StringIO(text, newline=None))
    return {section: dict(parser[section]) for section in parser.sections()}


def with_option(text: str, section: str, option: str, value: str) -> str:
    """Returns the text with one option set. A value that starts with a line break is a block of nested options."""
    if parse(text).get(section, {}).get(option) == value:
        return text
    first_ending = re.search(r"\r\n|\r|\n", text)
    newline = first_ending[0] if first_ending else "\n"
    lines = io.StringIO(text, newline="").readlines()
    if lines and not lines[-1].endswith(("\r", "\n")):
        lines[-1] += newline
    if section not in parse(text):
        lines += [newline] if lines and lines[-1].strip() else []
        lines.append(f"[{section}]{newline}")

    entries = _entries(lines)
    own = [entry for entry in entries if entry.section == section]
    old = next((entry for entry in own if entry.option == option), None)
    # An option indented less than the line after it would swallow that line.
    following = entries[entries.index(own[-1]) + 1 :]
    indent = (old or (following[0] if own[-1].option is None and following else own[-1])).indent
    first, *nested = value.split("\n")
    written = f"{indent}{option} = {first}".rstrip() + newline + "".join(f"{indent}  {n}{newline}" for n in nested)
    if old:
        for number in old.lines:
            lines[number] = ""
        lines[old.lines[0]] = written
    else:
        lines[own[-1].lines[-1]] += written
    return "".join(lines)


def _entries(lines: list[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(lines):
        content = line.strip()
        if not content or content.startswith(("#", ";")):
            continue
        indent = line[: len(line) - len(line.lstrip())]
        if entries and entries[-1].option and len(indent) > len(entries[-1].indent):
            entries[-1].lines.append(number)
        elif header := configparser.RawConfigParser.SECTCRE.match(content):
            entries.append(_Entry(header["header"], None, indent, [number]))
        else:
            option = re.split("[=:]", content)[0].strip().lower()
            entries.append(_Entry(entries[-1].section, option, indent, [number]))
    return entries
