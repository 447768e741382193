"""Complete BUILD/stage, which holds a Python with Gazeway in it, and describe it to gazeway.nsi."""

import io
import json
import shutil
import sys
import zipfile
from importlib.metadata import Distribution, distributions
from pathlib import Path, PureWindowsPath

HERE = Path(__file__).parent
LONGEST_PATH = 259
# What Python adds to a module's path for its compiled file, while it writes it.
COMPILED_LENGTH = 40
NOT_SHIPPED_FROM_CONDA = {
    "ca-certificates",
    "icu",
    "ucrt",
    "tk",
    "pip",
    "setuptools",
    "wheel",
    "packaging",
    "tzdata",
    "vc",
}
PROPRIETARY = {"sr-research-pylink", "tobii-research"}


def isolate(python: Path) -> str:
    """Keep out other Pythons' variables and packages, such as those of a GIS. Return the main DLL's name."""
    shutil.copy(HERE / "sitecustomize.py", python / "Lib")
    (dll,) = python.glob("python3?*.dll")
    dll.with_suffix("._pth").write_text("Lib\nDLLs\nLib\\site-packages\nimport site\n", newline="\r\n")
    return dll.name


def write_command(target: Path, packages: Path) -> None:
    """Write gazeway.exe as pip would. A batch file would take the & in a tracker's options for its own."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr(
            "__main__.py", "from gazeway.cli import main\nif __name__ == '__main__':\n    main()\n"
        )
    launcher = (packages / "pip/_vendor/distlib/t64.exe").read_bytes()
    target.parent.mkdir()
    target.write_bytes(launcher + b"#!<launcher_dir>\\..\\python\\python.exe\n" + script.getvalue())


def licence_name(package: Distribution) -> str:
    fields = package.metadata
    classified = [each.split(" :: ")[-1] for each in fields.get_all("Classifier", []) if "License ::" in each]
    stated = fields.get("License-Expression") or ", ".join(classified) or fields.get("License", "")
    return stated if 0 < len(stated) < 120 else "see its folder"


def write_notices(stage: Path, conda: Path, wheels: list[Distribution]) -> None:
    licences = stage / "licences"
    licences.mkdir()
    for name in ("GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3"):
        shutil.copy(Path("/usr/share/common-licenses", name), licences / f"{name}.txt")
    listed = [
        f"{each.name} {each.version}: {licence_name(each)}" for each in wheels if each.name != "gazeway"
    ]
    for record in (conda / "conda-meta").glob("*.json"):
        package = json.loads(record.read_bytes())
        if package["name"] not in NOT_SHIPPED_FROM_CONDA:
            listed.append(f"{package['name']} {package['version']}: {package['license']}")
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if texts.is_dir():
                shutil.copytree(texts, licences / package["name"])
    text = "\n".join([(HERE / "NOTICES.txt").read_text(encoding="utf-8"), *sorted(listed, key=str.lower), ""])
    (stage / "NOTICES.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")


def path_length(path: Path) -> int:
    return len(str(path)) + (COMPILED_LENGTH if path.suffix == ".py" else 0)


def removal(stage: Path) -> str:
    """NSIS commands that delete what was installed, with its compiled files, and folders left empty."""
    lines = []
    for path in sorted(stage.rglob("*"), reverse=True):
        name = "$INSTDIR\\" + str(PureWindowsPath(path.relative_to(stage))).replace("$", "$$")
        if path.is_file():
            lines.append(f'Delete "{name}"')
        else:
            lines += [f'RMDir /r "{name}\\__pycache__"', f'RMDir "{name}"']
    return "\n".join(lines)


def main(build: Path) -> None:
    stage = build / "stage"
    packages = stage / "python/Lib/site-packages"
    wheels = list(distributions(path=[str(packages)]))
    if barred := PROPRIETARY & {each.name.lower().replace("_", "-") for each in wheels}:
        sys.exit(f"The installer may not hold {', '.join(barred)}.")
    # Compiled files and this record name folders of the computer that builds.
    for unwanted in ("__pycache__", "site-packages/**/tests"):
        for folder in list(stage.rglob(unwanted)):
            shutil.rmtree(folder, ignore_errors=True)
    for record in packages.glob("*.dist-info/direct_url.json"):
        record.unlink()
    for script in ("start.py", "search_path.py"):
        shutil.copy(HERE / script, stage)
    write_command(stage / "bin/gazeway.exe", packages)
    write_notices(stage, build / "conda", wheels)
    facts = {
        "PYTHON_DLL": isolate(stage / "python"),
        "VERSION": next(each.version for each in wheels if each.name == "gazeway"),
        "SIZE_KB": sum(each.stat().st_size for each in stage.rglob("*")) // 1024,
        "LONGEST_FOLDER": LONGEST_PATH - max(map(path_length, stage.rglob("*"))) + len(str(stage)),
    }
    (build / "facts.nsh").write_text("".join(f'!define {name} "{value}"\n' for name, value in facts.items()))
    (build / "removal.nsh").write_text(removal(stage), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
