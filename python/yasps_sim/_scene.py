"""Turns Python's data into what the scene loader reads, and the loader's messages back into Python's terms.

The loader reads YAML. All text is written in quotes, so that none of it can be taken for YAML's own syntax.
"""

import json
import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from yasps_sim._errors import InputError

# The loader refuses anything deeper too. This limit is what stops a list that holds itself.
_MAX_DEPTH = 100

# The loader gives a scene without a file this name. Its lines and columns mean nothing to the user.
_PLACE_IN_DICT = re.compile(r"(?<!\S)scene\.yaml(:\d+)+: ")
_PLACE_IN_SET = re.compile(r"\0(:\d+)*")


class SceneSource:
    """A scene and its overrides, in the form that the compiled module takes.

    Attributes:
        path: The scene's file or, for a dict, the folder that its relative paths start from.
        yaml: The text of a dict, or None for a file.
        overrides: One PATH=VALUE for each entry of `set`.
    """

    def __init__(self, scene: object, overrides: object) -> None:
        self.path: str
        self.yaml: bytes | None
        if isinstance(scene, Mapping):
            self.path, self.yaml = os.getcwd(), _to_yaml(scene, "")
        elif isinstance(scene, str | os.PathLike):
            self.path, self.yaml = os.fsdecode(scene), None
        else:
            raise TypeError(f"a scene is a path or a dict, not {type(scene).__name__}")
        if "\0" in self.path:
            raise InputError(f"the path {self.path!r} holds a null character")
        if not isinstance(overrides, Mapping):
            raise TypeError(f"`set` is a dict such as {{'time.dt': 0.01}}, not {type(overrides).__name__}")
        try:
            self.overrides = [_assignment(path, value) for path, value in overrides.items()]
        except InputError as error:
            raise InputError(f"set: {error}") from None

    def reword(self, message: str) -> str:
        """Removes a message's references to YAML that the user never wrote. The key's path remains."""
        # The loader names a long override by its path alone. A short name may be the start of a longer one.
        paths = [assignment.partition(b"=")[0] for assignment in self.overrides]
        for assignment in sorted(self.overrides + paths, key=len, reverse=True):
            message = message.replace("--set " + assignment.decode(errors="backslashreplace"), "\0")
        message = _PLACE_IN_SET.sub("set", message)
        return message if self.yaml is None else _PLACE_IN_DICT.sub("", message)


def _assignment(path: object, value: object) -> bytes:
    if not isinstance(path, str) or not re.fullmatch(r"[^.=\[\0]+([.\[][^.=\[\0]+)*", path):
        raise InputError(f"{path!r} is not the path of a key, as 'bodies.jelly.density' is")
    return _encoded(path, path) + b"=" + _to_yaml(value, path)


def _to_yaml(value: Any, path: str, depth: int = 0) -> bytes:  # noqa: ANN401
    """Returns `value` as YAML on one line. `path` is its place in the scene, for messages."""
    if depth > _MAX_DEPTH:
        raise _error(path[:60] + "...", f"lists and dicts are nested more than {_MAX_DEPTH} deep")
    if value is None:
        return b"null"
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, str):
        return _quoted(value, path)
    if isinstance(value, numbers.Integral):
        return b"%d" % int(value)
    if isinstance(value, numbers.Real):
        if not math.isfinite(value):
            raise _error(path, f"expected a finite number, not {value}")
        return repr(float(value)).encode()
    if isinstance(value, os.PathLike):
        # The loader would start from the scene's folder, but a Path should name the file that open() finds.
        return _quoted(str(Path(os.fsdecode(value)).absolute()), path)
    if isinstance(value, Mapping):
        entries = (_entry(key, item, path, depth) for key, item in value.items())
        return b"{" + b", ".join(entries) + b"}"
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        items = (_to_yaml(item, _below(path, index), depth + 1) for index, item in enumerate(value))
        return b"[" + b", ".join(items) + b"]"
    # This takes the arrays of NumPy, PyTorch and JAX alike, without importing any of them.
    if hasattr(value, "tolist"):
        return _to_yaml(value.tolist(), path, depth + 1)
    raise _error(
        path, f"expected a number, text, a path, a list, an array or a dict, not {type(value).__name__}"
    )


def _entry(key: object, value: object, path: str, depth: int) -> bytes:
    if isinstance(key, numbers.Integral) and not isinstance(key, bool):
        key = str(int(key))
    if not isinstance(key, str):
        raise _error(path, f"a key must be text or a whole number, not {key!r}")
    below = _below(path, key)
    return _quoted(key, below) + b": " + _to_yaml(value, below, depth + 1)


def _quoted(text: str, path: str) -> bytes:
    # JSON's strings are YAML's too, except for its escapes of characters beyond U+FFFF, which this avoids.
    return _encoded(json.dumps(text, ensure_ascii=False), path)


def _encoded(text: str, path: str) -> bytes:
    try:
        # Python keeps the bytes of a file's name that are not UTF-8 as surrogates, and this restores them.
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise _error(path, f"{text!a} is not valid Unicode") from None


def _below(path: str, step: str | int) -> str:
    return f"{path}.{step}" if path else str(step)


def _error(path: str, cause: str) -> InputError:
    return InputError(f"{path}: {cause}" if path else cause)
