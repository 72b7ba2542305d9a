"""The public surface, read from the package and the headers.

As a program, it writes the two reference pages, and adds what is new to tests/surface/. It takes
nothing out of that record: programs that use a released name must keep working.
"""

import enum
import importlib
import inspect
import operator
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORD = ROOT / "tests" / "surface"
BRIDGES = ["lanewise.torch", "lanewise.jax"]
MODULES = [
    "lanewise",
    *(f"lanewise.{name}" for name in ["linalg", "random", "tree", "nn", "ragged", "optim"]),
    *(f"lanewise.{name}" for name in ["schedules", "multi_tensor", "amp", "dist"]),
]
IMPLIED = {"__init__", "__new__", "__doc__", "__module__", "__repr__", "__hash__", "__eq__"}
IMPLIED |= {"__getnewargs__", "__replace__", "__setattr__", "__delattr__", "__annotate_func__"}
IMPLIED |= {"__post_init__", "__buffer__", "__release_buffer__"}
IMPLIED |= {"__getstate__", "__setstate__", "__getattr__", "__reduce_ex__"}
# Types that users get from a function, and never name.
RETURNED = {
    "lanewise": [
        "_at.Part",
        "_graph.Graph",
        "_jit.Explanation",
        "_jit.Jit",
        "_programs.Program",
        "_tasks.Task",
    ]
}

PYTHON_PREFACE = """# Python reference

Every public name, with the first paragraph of its docstring; `help()` gives the rest. The
[bridges](bridges.md) have their hosts' names. `tests/python/surface.py` writes this page."""
C_PREFACE = """# C reference

Each header documents its functions where it declares them, and `<lanewise/lanewise.h>` includes all
but `mpi.h`. [Lanewise from C](c.md) has the rules that hold for every call.
`tests/python/surface.py` writes this page."""


def signature(f):
    """Without annotations, which no program can depend on."""
    try:
        found = inspect.signature(f)
    except ValueError:
        return "(...)"
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    text = str(found.replace(parameters=bare, return_annotation=found.empty))
    return re.sub(r"<[^<>]* at 0x\w+>", "...", text)


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("lanewise")]
    for name in sorted({name for base in ours for name in vars(base)} - IMPLIED):
        member = inspect.getattr_static(cls, name)
        if not name.startswith("_"):
            yield name, getattr(cls, name)
        elif name.endswith("__") and callable(member):
            yield name, None


def member_entries(cls):
    for name, member in members(cls):
        if callable(member):
            yield f"{cls.__name__}.{name}{signature(member)}", member
        else:
            yield f"{cls.__name__}.{name}", member if inspect.isdatadescriptor(member) else None


def python_entries(module_name):
    """For each public name, the way to use it and the object."""
    module = importlib.import_module(module_name)
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if inspect.ismodule(value) or not callable(value):
            yield name, None
        elif not isinstance(value, type):
            yield name + signature(value), value
        elif issubclass(value, enum.Enum):
            yield name, value
            yield from ((f"{name}.{each.name} = {each.value}", None) for each in value)
        elif issubclass(value, BaseException):
            yield f"{name}({value.__base__.__name__})", value
        else:
            yield name + signature(value), value
            yield from member_entries(value)
    for path in RETURNED.get(module_name, []):
        yield from member_entries(operator.attrgetter(path)(module))


def python_lines(module_name):
    return [usage for usage, _ in python_entries(module_name)]


def c_declarations(header):
    """A line for each function, macro and type, and each enumerator and field with its place."""
    text = re.sub(r"/\*.*?\*/", " ", header.read_text(), flags=re.S).replace("\\\n", " ")
    for macro in re.findall(r"^#define (LW_(?!VERSION).*)", text, re.M):
        yield " ".join(["#define", *macro.split()])
    text = " ".join(re.sub(r"^#.*", "", text, flags=re.M).split()).replace("( ", "(")
    if header.name == "mpi.h":
        yield re.search(r"\w+ lw_mpi_init\(.*?\)", text)[0]
        return
    for kind, body, name in re.findall(r"(enum|struct)(?: \w+)? \{(.*?)\} ?(\w*);", text):
        parts = filter(str.strip, body.split("," if kind == "enum" else ";"))
        yield from (f"{kind} {name or '-'} {i}: {part.strip()}" for i, part in enumerate(parts))
    for declaration in re.sub(r"\{.*?\}", "{}", text).split(";"):
        if "{}" not in declaration and declaration.strip():
            yield declaration.strip().removeprefix("LW_API ")


def headers():
    return sorted((ROOT / "include" / "lanewise").glob("*.h"))


def lines_of(part):
    if part != "c":
        return python_lines(part)
    return [line for header in headers() for line in c_declarations(header)]


def recorded(part):
    path = RECORD / f"{part}.txt"
    return path.read_text("utf-8").splitlines() if path.exists() else []


def python_reference():
    page = [PYTHON_PREFACE]
    for module in MODULES:
        page += ["", f"## `{module}`", ""]
        for usage, value in python_entries(module):
            if not re.search(r"\.__\w+__$", usage):
                text = "" if value is None else (value.__doc__ or "").strip().split("\n\n")[0]
                text = "" if text.startswith(("Alias for", usage.split("(")[0] + "(")) else text
                page.append(f"- `{usage}` {' '.join(text.split())}".rstrip())
    return "\n".join(page) + "\n"


def c_reference():
    page = [C_PREFACE]
    for header in headers():
        declared = "\n".join(line for line in c_declarations(header) if "typedef" not in line)
        if names := re.findall(r"\b(lw_\w+)\(", declared):
            topic = re.match(r"/\* (.*?\.)\s", header.read_text().replace("\n * ", " "), re.S)[1]
            page += ["", f"## [{header.name}](../include/lanewise/{header.name})", "", topic, ""]
            page.append(", ".join(f"`{name}`" for name in names))
    return "\n".join(page) + "\n"


PARTS = ["c", *MODULES, *BRIDGES]
PAGES = {"reference-python.md": python_reference, "reference-c.md": c_reference}

if __name__ == "__main__":
    RECORD.mkdir(exist_ok=True)
    for part in PARTS:
        present = lines_of(part)
        lost = [line for line in recorded(part) if line not in present]
        (RECORD / f"{part}.txt").write_text("\n".join(present + lost) + "\n", "utf-8")
    for name, write in PAGES.items():
        (ROOT / "docs" / name).write_text(write(), "utf-8")
