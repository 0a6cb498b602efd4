#!/usr/bin/env python3
"""Holds argos's prompts against what the human typed in a home's Claude Code transcripts.

    scripts/typed_prompts.py HOME target/release/argos

It shares no code and few rules with the parser. The parser lists the tags that the agent writes,
and follows the queue of prompts step by step. Here any text that is one whole element is the
agent's, and a queued text counts unless it was taken back or shows up again as a line.
It reads versions 2.x, writes nothing under HOME, and exits with 1 if the two differ.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

WHOLE_ELEMENTS = re.compile(r"(\s*<([a-z]+[-_][\w-]+)(\s[^>]*)?>.*</\2>)\s*", re.DOTALL)
STOCK_PHRASES = (
    "[Request interrupted by user",
    "Operation stopped by hook",
    "Another Claude session sent a message",
    "Tool loaded.",
    '{"task_id"',
)
# What argos puts in place of a secret, or of the middle of a long text.
LEFT_OUT = re.compile(r"\n\[… cut by argos …\]\n(?:\[masked:[^]]*\]\n)*|\[masked:[^]]*\]")


def records(path: Path) -> Iterator[Record]:
    """A line can hold two records, or a damaged one."""
    decoder = json.JSONDecoder()
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        for line in lines:
            rest = line.strip()
            while rest:
                try:
                    record, end = decoder.raw_decode(rest)
                except ValueError:
                    break
                if isinstance(record, dict):
                    yield record
                rest = rest[end:].lstrip()


def element(text: str, tag: str) -> str | None:
    found = re.search(f"<{tag}>(.*)</{tag}>", text, re.DOTALL)
    return found[1] if found else None


def typed_in_block(text: str) -> str | None:
    if text.startswith("<command-") and (name := element(text, "command-name")):
        return f"/{name.lstrip('/')} {element(text, 'command-args') or ''}".rstrip()
    if text.startswith("<bash-input>"):
        return f"!{element(text, 'bash-input')}"
    is_whole_element = text.startswith("<") and WHOLE_ELEMENTS.fullmatch(text)
    is_output = text.startswith("<bash-stdout>")
    # A task's notification can have a remark after it.
    is_notification = re.match(r"<\w+-notification>", text)
    if is_whole_element or is_output or is_notification or text.startswith(STOCK_PHRASES):
        return None
    return text


def typed_in_message(content: str | list[Record]) -> str | None:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = [typed_in_block(block["text"]) for block in blocks if block["type"] == "text"]
    if typed := "\n".join(text for text in texts if text):
        return typed
    return "[image]" if any(block["type"] == "image" for block in blocks) else None


def typed_in_record(record: Record) -> str | None:
    said = record.get("attachment", record)
    if record.get("isSidechain") or record.get("isCompactSummary") or said.get("isMeta"):
        return None
    if said.get("origin", {}).get("kind", "human") != "human":
        return None
    if record.get("type") == "user" and record["message"]["content"] != "/compact":
        return typed_in_message(record["message"]["content"])
    if record.get("subtype") == "local_command":
        return typed_in_block(record["content"])
    if said.get("type") == "queued_command" and said.get("commandMode") == "prompt":
        return typed_in_message(said["prompt"])
    return None


def typed_in_file(path: Path, seen_lines: set[str]) -> list[str]:
    """Leaves out the lines that a fork has copied from a file that was read before."""
    typed: list[str] = []
    waiting: list[str] = []
    was_dequeued = False
    for record in records(path):
        operation = record.get("operation")
        if operation == "enqueue" and (text := typed_in_message(record.get("content", ""))):
            waiting.append(text)
        elif operation == "popAll" and record.get("content") in waiting:
            waiting.remove(record["content"])
        elif operation in ("dequeue", "remove"):
            was_dequeued = operation == "dequeue"
        elif text := typed_in_record(record):
            # Otherwise the same words were typed again.
            if text in waiting and (was_dequeued or "attachment" in record):
                waiting.remove(text)
            if record["uuid"] not in seen_lines:
                seen_lines.add(record["uuid"])
                typed.append(text)
    return typed + waiting


def stored_prompts(home: Path, argos: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as store:
        environment = {"HOME": str(home), "ARGOS_HOME": store, "PATH": os.environ["PATH"]}
        subprocess.run([argos, "backfill"], env=environment, check=True, capture_output=True)
        command = [str(argos), "events", "--kind", "prompt", "--agent", "claude"]
        output = subprocess.run(command, env=environment, check=True, capture_output=True).stdout
    return [json.loads(line).get("text", "") for line in output.splitlines()]


def as_typed(prompt: str, candidates: Counter[str]) -> str:
    """The typed text that a masked or cut prompt stands for."""
    if prompt in candidates or not LEFT_OUT.search(prompt):
        return prompt
    pattern = re.compile(".*".join(map(re.escape, LEFT_OUT.split(prompt))), re.DOTALL)
    return next((text for text in candidates if pattern.fullmatch(text)), prompt)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("home", type=Path)
    parser.add_argument("argos", type=Path)
    arguments = parser.parse_args()
    home = arguments.home.resolve()

    seen_lines: set[str] = set()
    typed: Counter[str] = Counter()
    for path in sorted(home.glob(".claude/projects/*/*.jsonl")):
        typed.update(typed_in_file(path, seen_lines))
    prompts = stored_prompts(home, arguments.argos.resolve())
    stored = Counter(as_typed(prompt, typed) for prompt in prompts)

    missing = typed - stored
    false = stored - typed
    for label, texts in (("missing", missing), ("not typed", false)):
        for text, count in texts.items():
            print(f"{label} ({count}): {text[:120]!r}")
    print(
        f"{typed.total()} typed, {stored.total()} prompts: {missing.total()} missing, {false.total()} not typed"
    )
    return 1 if missing or false or not typed else 0


if __name__ == "__main__":
    sys.exit(main())
