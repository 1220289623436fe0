"""Self-contained HTML pages, from templates named by their path in the package."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_ENVIRONMENT = Environment(
    loader=PackageLoader("daylong", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: object) -> str:
    """Fill a template. Values are escaped."""
    text = _ENVIRONMENT.get_template(template).render(values)
    return text.encode(errors="replace").decode()  # A file's name need not be valid Unicode.
