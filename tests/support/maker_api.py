"""The names and signatures in Python source, and in a maker's wheel. Nothing is imported or run."""

import ast
import re
from zipfile import ZipFile

# A C method's help text begins with its signature.
_C_METHOD = re.compile(rb"\0([a-z]\w+) ?\(([\w ,='.]*)\)\s*\n")
ATTRIBUTE = "attribute"


def _parameters(function):
    """Names with their defaults, or only how many there are if they cannot be given by name."""
    arguments = function.args
    if arguments.posonlyargs:
        return sum(each.arg != "self" for each in arguments.posonlyargs)
    return ast.unparse(arguments).removeprefix("self").lstrip(", ") or 0


def python_api(source):
    """A constant's value, a function's parameters, and a class's members as "Class.name"."""
    api = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            api[node.name] = _parameters(node)
        elif isinstance(node, ast.ClassDef):
            api[node.name] = "class"
            for member in node.body:
                if isinstance(member, ast.FunctionDef):
                    is_property = any(ast.unparse(each) == "property" for each in member.decorator_list)
                    api[f"{node.name}.{member.name}"] = ATTRIBUTE if is_property else _parameters(member)
                elif isinstance(member, ast.Assign):
                    api |= {f"{node.name}.{ast.unparse(name)}": ATTRIBUTE for name in member.targets}
        for each in node.body if isinstance(node, ast.If) else [node]:
            if isinstance(each, ast.Assign) and isinstance(each.value, ast.Constant):
                api |= {ast.unparse(name): each.value.value for name in each.targets}
    return api


def wheel_files(wheel, pattern):
    with ZipFile(wheel) as archive:
        return [archive.read(name) for name in archive.namelist() if re.search(pattern, name)]


def wheel_api(wheel, pattern):
    return {name: each for source in wheel_files(wheel, pattern) for name, each in python_api(source).items()}


def c_methods(binary):
    """How many parameters each method of a C extension takes, by its help text."""
    return {
        name.decode(): len(parameters.split(b",")) if parameters.strip() else 0
        for name, parameters in _C_METHOD.findall(binary)
    }
