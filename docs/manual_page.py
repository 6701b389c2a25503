"""Prints the manual page gst-sig(1), made from the --help of the command whose path is given."""

import re
import subprocess
import sys

Entries = list[tuple[str, str]]

ENDING = r""".SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Bad or unreadable input, a failed write, or a failure of some of several inputs.
.TP
.B 2
Wrong whatever the input holds, such as an unknown flag or a bad value.
.SH SEE ALSO
.BR gst\-launch\-1.0 (1),
.BR gst\-inspect\-1.0 (1),
and the full manual with its sample files, in
.I share/doc/gst\-sig
under the prefix of the installation."""


def output_of(*arguments: str) -> str:
    return subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True).stdout


def escaped(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def sections_of(help_text: str) -> dict[str, Entries]:
    """The terms under each heading, with what is said of them."""
    sections = {}
    for heading, body in re.findall(r"^(\S.*):\n((?: .*\n)+)", help_text, re.MULTILINE):
        entries = re.findall(r"^  (\S+(?: \S+)*)(.*\n(?:   .*\n)*)", body, re.MULTILINE)
        sections[heading] = [(term, " ".join(text.split())) for term, text in entries]
    return sections


def print_entries(entries: Entries) -> None:
    for term, text in entries:
        print(f".TP\n\\fB{escaped(term.removesuffix(' REQUIRED'))}\\fR")
        print(*map(escaped, re.split(r" (?=For [a-z, ]+: )", text)), sep="\n.br\n")


def print_command(name: str, help_text: str, first_with: dict[str, str]) -> None:
    """Flags that an earlier command has, in the same words, are only named."""
    print(f".SH GST\\-SIG {name.upper()}")
    for paragraph in re.findall(r"^(?:\S.*[^:\n]\n)+", help_text, re.MULTILINE):
        print(".PP\n" + escaped(paragraph.strip()).replace("\nUsage", "\n.PP\nUsage"))
    for heading, entries in sections_of(help_text).items():
        print(f".SS {heading}")
        first = first_with.setdefault(repr(entries), name)
        if heading == "Examples":
            print(".nf", *(escaped(term) for term, _ in entries), ".fi", sep="\n")
        elif first == name or len(entries) == 1:
            print_entries(entries)
        else:
            flags = ", ".join(term.split()[0] for term, _ in entries)
            print(escaped(f"As for {first}: {flags}."))


def main(command: str) -> None:
    help_text = output_of(command, "--help")
    sections = sections_of(help_text)
    print(f'.TH GST\\-SIG 1 "" "{output_of(command, "--version").strip()}" "User Commands"\n.nh\n.ad l')
    print(f".SH NAME\ngst\\-sig \\- {help_text.splitlines()[0].lower().rstrip('.')}")
    print(".SH SYNOPSIS\n.B gst\\-sig\n.I COMMAND\n.RI [ OPTIONS ]\n.IR INPUT ...")
    for heading in ("Commands", "Options"):
        print(f".SH {heading.upper()}")
        print_entries(sections[heading])
    first_with: dict[str, str] = {}
    for name, _ in sections["Commands"]:
        print_command(name, output_of(command, name, "--help"), first_with)
    print(ENDING)


if __name__ == "__main__":
    main(sys.argv[1])
