"""The studies and the manual that ship with Gazeway, in a wheel or in a checkout."""

from pathlib import Path

BUNDLED_STUDIES = "map-study", "price-study", "road-inspection", "catalog-browsing"
_PACKAGE = Path(__file__).resolve().parents[1]
IS_CHECKOUT = not (_PACKAGE / "_bundled").is_dir()
_ROOT = _PACKAGE.parents[1] if IS_CHECKOUT else _PACKAGE / "_bundled"


def bundled_experiment(name: str) -> Path:
    """The file of a bundled study, such as "road-inspection"."""
    return _ROOT / "experiments" / f"{name}.toml"


def manual_folder() -> Path:
    return _ROOT / "docs"
