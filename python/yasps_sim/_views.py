"""A simulation's bodies, joints and parameters. They hold no numbers, and read the engine's when asked."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from yasps_sim._arrays import Array
from yasps_sim._caller import NamedArray, decoded
from yasps_sim._core import Of
from yasps_sim._engine import Engine
from yasps_sim._errors import InputError, UnknownNameError

_Item = TypeVar("_Item", covariant=True)

# Whatever NumPy or PyTorch can take as an array of real numbers, or anything that has DLPack's methods.
Numbers = Any

_MOST_NAMES_SHOWN = 12


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown if len(shown) <= _MOST_NAMES_SHOWN else [*shown[:_MOST_NAMES_SHOWN], "..."])


def _unknown(name: object, mapping: str, known: Mapping[str, object]) -> UnknownNameError:
    close = difflib.get_close_matches(name, list(known), n=1) if isinstance(name, str) else []
    hint = f"did you mean {close[0]!r}?" if close else f"it has {_listed(known) or 'none'}"
    return UnknownNameError(f"{mapping}: the scene has no {name!r}; {hint}")


class Parts(Mapping[str, _Item]):
    """A scene's bodies or joints, by name. Any other name raises InputError, which is a KeyError too."""

    __slots__ = ("_items", "_label")

    def __init__(self, label: str, items: Mapping[str, _Item]) -> None:
        self._label = label
        self._items = items

    def __getitem__(self, name: str) -> _Item:
        if name not in self._items:
            raise _unknown(name, self._label, self._items)
        return self._items[name]

    def __contains__(self, name: object) -> bool:
        return name in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<{self._label}: {_listed(self)}>"


class Values(Mapping[str, Array]):
    """A scene's `parameters` or its `state`, by name.

    Reading gives a copy, with a row for each world. Assigning takes one row for all worlds, or one for each.
    A name that the scene lacks raises InputError, which is a KeyError too; no name can be added or removed.
    """

    __slots__ = ("_arrays", "_engine", "_label", "_of")

    def __init__(self, engine: Engine[Array], of: Of, label: str) -> None:
        self._engine = engine
        self._of = of
        self._label = label
        self._arrays: dict[str, NamedArray | None] = dict.fromkeys(engine.names(of))

    def __getitem__(self, name: str) -> Array:
        return self._engine.read(self._find(name), is_settable=True)

    def __setitem__(self, name: str, value: Numbers) -> None:
        self._engine.write(self._find(name), value)

    def update(self, values: Mapping[str, Numbers] | None = None, /, **more: Numbers) -> None:
        """Assigns each of the values in turn. If one is refused, those before it stay."""
        for name, value in {**(values or {}), **more}.items():
            self[name] = value

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<{self._label}: {_listed(self)}>"

    def _find(self, name: str) -> NamedArray:
        if name not in self._arrays:
            raise _unknown(name, self._label, self._arrays)
        array = self._arrays[name] or self._engine.find(self._of, name, "", f"{self._label}[{name!r}]")
        self._arrays[name] = array
        return array


class Tables(Mapping[str, Array]):
    """The values of a scene's tables, by name, with a row for each time. All worlds share them."""

    __slots__ = ("_engine", "_names")

    def __init__(self, engine: Engine[Array]) -> None:
        self._engine = engine
        self._names = {decoded(name): name for name in engine.call(engine.core.table_names)}

    def __getitem__(self, name: str) -> Array:
        return self._engine.read_table(self._find(name))

    def __setitem__(self, name: str, value: Numbers) -> None:
        self._engine.write_table(self._find(name), value, f"tables[{name!r}]")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<tables: {_listed(self)}>"

    def _find(self, name: str) -> bytes:
        if name not in self._names:
            raise _unknown(name, "tables", self._names)
        return self._names[name]


class _Part(Generic[Array]):
    """What bodies and joints share. Having slots, they refuse an assignment to a misspelt attribute."""

    __slots__ = ("_arrays", "_engine", "_label", "_name", "_of")

    def __init__(self, engine: Engine[Array], of: Of, label: str, name: str) -> None:
        self._engine = engine
        self._of = of
        self._label = f"{label}[{name!r}]"
        self._name = name
        self._arrays: dict[str, NamedArray] = {}

    @property
    def name(self) -> str:
        """Its name in the scene."""
        return self._name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}>"

    def _find(self, quantity: str) -> NamedArray:
        if quantity not in self._arrays:
            self._arrays[quantity] = self._engine.find(
                self._of, self._name, quantity, f"{self._label}.{quantity}"
            )
        return self._arrays[quantity]

    def _get(self, quantity: str, *, is_settable: bool = True) -> Array:
        return self._engine.read(self._find(quantity), is_settable=is_settable)

    def _set(self, quantity: str, value: Numbers) -> None:
        self._engine.write(self._find(quantity), value)


class Body(_Part[Array]):
    """A body or one of its instances, in all worlds. A body's name stands for all its instances together.

    Reading an attribute gives a copy, with a row for each world. Assigning to one, with one row for all
    worlds or one for each, sets the state of the worlds in which the value differs from the present one. It
    raises InputError, and changes nothing, if bodies would cross or this one cannot move in that way.
    """

    __slots__ = ()

    @property
    def positions(self) -> Array:
        """The vertices, in the order of the mesh's source: (worlds, vertices, 3), in metres."""
        return self._get("positions")

    @positions.setter
    def positions(self, value: Numbers) -> None:
        self._set("positions", value)

    @property
    def velocities(self) -> Array:
        """The velocity of each vertex: (worlds, vertices, 3), in m/s."""
        return self._get("velocities")

    @velocities.setter
    def velocities(self, value: Numbers) -> None:
        self._set("velocities", value)

    @property
    def center_of_mass(self) -> Array:
        """The centre of mass: (worlds, 3), in metres. Assigning moves the whole body."""
        return self._get("center_of_mass")

    @center_of_mass.setter
    def center_of_mass(self, value: Numbers) -> None:
        self._set("center_of_mass", value)

    @property
    def orientation(self) -> Array:
        """The rotation from the mesh's frame: (worlds, 3, 3). Assigning turns the body about its centre."""
        return self._get("orientation")

    @orientation.setter
    def orientation(self, value: Numbers) -> None:
        self._set("orientation", value)

    @property
    def velocity(self) -> Array:
        """The velocity of the centre of mass: (worlds, 3), in m/s."""
        return self._get("velocity")

    @velocity.setter
    def velocity(self, value: Numbers) -> None:
        self._set("velocity", value)

    @property
    def angular_velocity(self) -> Array:
        """The rate of turning about the centre of mass: (worlds, 3), in the unit of `angles` a second."""
        return self._get("angular_velocity")

    @angular_velocity.setter
    def angular_velocity(self, value: Numbers) -> None:
        self._set("angular_velocity", value)

    @property
    def contact_force(self) -> Array:
        """The force of contact and friction on the body over the last step: (worlds, 3), in newtons."""
        return self._get("contact_force", is_settable=False)

    @property
    def vertex_forces(self) -> Array:
        """That force at each vertex of the mesh that collides: (worlds, vertices, 3), in newtons."""
        return self._get("vertex_forces", is_settable=False)

    @property
    def yielded(self) -> Array:
        """The furthest that a vertex has given way from the body's `motion`: (worlds,), in metres."""
        return self._get("yielded", is_settable=False)

    def field(self, name: str) -> Array:
        """Returns a standard field, such as `"von_mises"`, or one of the scene's `output.fields`.

        The shape is (worlds, count) or (worlds, count, components), where `count` is that of the body's
        vertices or elements.

        Raises:
            InputError: There is no such field.
        """
        if not isinstance(name, str):
            raise InputError(f"{self._label}.field: expected a field's name, not {name!r}")
        call = f"field({name!r})"
        if call not in self._arrays:
            self._arrays[call] = self._engine.find(Of.field, self._name, name, f"{self._label}.{call}")
        return self._engine.read(self._arrays[call], is_settable=False)


class Joint(_Part[Array]):
    """A joint that has a coordinate, such as a hinge or a slider, in all worlds.

    Each attribute has the shape (worlds,), and is read and assigned as a body's is. Assigning moves the
    bodies on one side of the joint, and the joints that mimic it. It is refused for a joint in a closed
    loop, and for a robot's tendon.
    """

    __slots__ = ()

    @property
    def coordinate(self) -> Array:
        """Where it is from its zero, in metres or the unit of the scene's `angles`."""
        return self._get("coordinate")

    @coordinate.setter
    def coordinate(self, value: Numbers) -> None:
        self._set("coordinate", value)

    @property
    def velocity(self) -> Array:
        """The rate of the coordinate, for each second."""
        return self._get("velocity")

    @velocity.setter
    def velocity(self, value: Numbers) -> None:
        self._set("velocity", value)

    @property
    def motor_force(self) -> Array:
        """The motor's torque or force over the last step, in N m or N."""
        return self._get("motor_force", is_settable=False)
