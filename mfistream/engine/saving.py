"""An engine in the form of a state file, and back. It must have been saved with the same settings."""

from typing import Any

from mfistream.checkpoint import file
from mfistream.checkpoint.sections import Section, packed, unpacked
from mfistream.engine.engine import Engine
from mfistream.errors import StateError
from mfistream.inputs.settings import InputSettings
from mfistream.kernels.windows.offsets import empty_rows
from mfistream.kernels.windows.packing import join_records, split_records
from mfistream.mining.records import Records
from mfistream.model.batch import Names, Transactions
from mfistream.windows.window import WindowState

BASELINE = "baseline/"
_WINDOW_OPTIONS = {"size": "window", "length": "window", "min_size": "min_window", "max_size": "max_window"}


def as_bytes(engine: Engine, settings: InputSettings) -> bytes:
    """For a caller that keeps its own place in the input. Every report that was due must have been delivered."""
    tree = {
        "window": engine.window.checkpoint(),
        "run": None,
        "engine": engine.checkpoint(),
        "input": settings.meaning(),
    }
    return file.as_bytes(tree, engine.window.sections() | sections_of(engine.analysis.baselines()))


def resume(engine: Engine, settings: InputSettings, content: bytes, name: str) -> None:
    """From what `as_bytes` gave."""
    contents = file.parse(memoryview(bytearray(content)), name)
    with file.trusting(name):
        restore_window(engine, contents)
        require_same(contents.tree["input"], settings.meaning(), name)
        engine.restore(contents.tree["engine"])


def restore_window(engine: Engine, contents: file.Contents) -> None:
    """And what the analysis remembers of its last reports."""
    saved, wanted = contents.tree["window"], engine.window.checkpoint()
    if saved["kind"] != wanted["kind"]:
        raise _refusal(contents.name, f"holds {_kind(saved)}, not {_kind(wanted)}")
    require_same(_settings_of(saved), _settings_of(wanted), contents.name)
    engine.window.restore(contents)
    engine.analysis.restore(baselines_in(contents))


def require_same(saved: dict[str, Any], wanted: dict[str, Any], name: str) -> None:
    for setting, value in saved.items():
        if value != wanted[setting]:
            option = _WINDOW_OPTIONS.get(setting, setting)
            raise _refusal(name, f"was saved with `{option}` {_shown(value)}, not {_shown(wanted[setting])}")


def baselines_in(contents: file.Contents) -> dict[bytes, Records]:
    baselines = {}
    for name, section in contents.sections.items():
        if name.startswith(BASELINE):
            names, ids, offsets = itemsets = unpacked(section)
            if empty_rows(offsets):
                raise ValueError("an itemset is empty")
            baselines[name.removeprefix(BASELINE).encode()] = Records(
                names.each(), [join_records(ids, offsets)], itemsets.size
            )
    return baselines


def sections_of(baselines: dict[bytes, Records]) -> dict[str, Section]:
    return {BASELINE + lane.decode(): packed(_as_transactions(itemsets)) for lane, itemsets in baselines.items()}


def _as_transactions(itemsets: Records) -> Transactions:
    return Transactions(Names.of(itemsets.names), *split_records(*itemsets.flat()))


def _refusal(name: str, difference: str) -> StateError:
    return StateError(f"{name} {difference}, and is left as it is; use the same settings, or another state file")


def _settings_of(window: WindowState) -> dict[str, Any]:
    return window["settings"] | {"by": window.get("by", []), "against": "previous" if "previous" in window else None}


def _kind(window: WindowState) -> str:
    settings = window["settings"]
    return f"a window of {settings.get('length') or settings['size'] or 'everything'} ({window['kind']})"


def _shown(value: object) -> str:
    return "unset" if value in (None, []) else ",".join(value) if isinstance(value, list) else str(value)
