"""Perl: the table from which AI::Moxie::Operators makes its methods, and their manual."""

from collections.abc import Iterable, Iterator

from generator.registry import PUBLIC_PREFIXES, Operator, Registry

TEXT_TYPES = ("string", "dtype")


def words(names: Iterable[str]) -> str:
    return f"[qw({' '.join(names)})]"


def row(operator: Operator) -> str:
    attributes = [a for a in operator.attributes if a.name != operator.count_attribute]
    fields = {
        "names": words(operator.names),
        "inputs": words(a.name for a in operator.inputs),
        "attributes": words(a.name for a in attributes),
        "texts": words(a.name for a in attributes if a.type in TEXT_TYPES),
        "required": words(a.name for a in attributes if a.required),
        "count": f"'{operator.count_attribute or ''}'",
    }
    return "    {" + ", ".join(f"{key} => {value}" for key, value in fields.items()) + "},\n"


def paragraph(text: str) -> str:
    """Z<> keeps a leading = from being read as a command."""
    return "Z<>" + " ".join(text.split()).translate({ord("<"): "E<lt>", ord(">"): "E<gt>"})


def section(operator: Operator) -> Iterator[str]:
    names = [n for n in operator.names if n[0] != "_" or n.startswith(PUBLIC_PREFIXES)]
    if not names:
        return
    yield f"=head2 {', '.join(names)}"
    yield paragraph(operator.doc)
    if operator.arguments:
        yield "=over"
        for argument in operator.arguments:
            yield f"=item C<{argument.name}> ({argument.type.replace('_', ' ')})"
            yield paragraph(argument.description)
        yield "=back"


def sources(registry: Registry) -> dict[str, str]:
    table = (
        "# Generated from the library's registry.\n"
        "package AI::Moxie::Registry;\nuse v5.26;\nuse warnings;\n\n"
        f"sub iterators {{ return {words(i.name for i in registry.iterators)} }}\n\n"
        f"sub operators {{ return [\n{''.join(map(row, registry.operators))}] }}\n\n1;\n"
    )
    manual = [
        "=encoding utf8",
        "=head1 NAME",
        "AI::Moxie::Reference - every operator and iterator, with its arguments in order",
        "=head1 OPERATORS",
        *(text for operator in registry.operators for text in section(operator)),
        "=head1 ITERATORS",
        *(text for iterator in registry.iterators for text in section(iterator)),
        "=cut\n",
    ]
    return {"lib/AI/Moxie/Registry.pm": table, "lib/AI/Moxie/Reference.pod": "\n\n".join(manual)}
