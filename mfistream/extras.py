"""What needs a package which is not installed by default."""

from importlib import import_module

from mfistream.errors import SettingError

_PACKAGES = {
    "arrow": "pyarrow",
    "pandas": "pandas",
    "parquet": "pyarrow",
    "spark": "pyspark",
    "xlsx": "python-calamine",
}


def require_extra(name: str) -> None:
    try:
        import_module(_PACKAGES[name].replace("-", "_"))
    except ImportError:
        raise SettingError(
            f"{name} needs the extra mfistream[{name}], which is: pip install {_PACKAGES[name]}"
        ) from None
