"""XML from strangers: nothing is fetched, no entity is expanded, and elements know their line."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from daylong.errors import InputError
from daylong.formats.text import located, read_text

_LINE = "source line"  # no attribute of the file can have this name


def read_xml(path: Path, root_tag: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        attributes[_LINE] = str(parser.CurrentLineNumber)
        builder.start(tag, attributes)

    def refuse_entity(name: str, *_: object) -> None:
        message = f"declares the XML entity {name!r}, which is never expanded; remove it"
        raise InputError(message, path, parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(read_text(path), True)
    except expat.ExpatError as error:
        message = f"is not well-formed XML ({expat.ErrorString(error.code)}); save it again"
        raise InputError(message, path, error.lineno) from None
    root = builder.close()
    if root.tag != root_tag:
        raise InputError(f"holds <{root.tag}>, not <{root_tag}>; check the file's format", path)
    return root


def at(path: Path, element: Element) -> located:
    """Return a context in which errors name the element's line."""
    return located(path, int(element.attrib[_LINE]))


def error_at(path: Path, element: Element, error: ValueError) -> InputError:
    return InputError(str(error), path, int(element.attrib[_LINE]))


def attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise ValueError(f"<{element.tag}> has no {name}; save the file again")
    return element.attrib[name]
