# mypy: ignore-errors
# ruff: noqa: F821 (the files of this folder run as one)
"""Runs inside Monty, for a program that names one of them: the helpers that thin JSON and tables."""

_RULE = _re.compile(r"^[\s|:+-]*--[\s|:+-]*$")


def only(value, *paths):
    return _only(value, _split_paths(paths))


def omit(value, *paths):
    return _omit(value, _split_paths(paths))


def _split_paths(paths):
    """Each path as a list of keys. A list of paths stands for its items."""
    split = []
    for path in paths:
        if isinstance(path, list):
            split.extend(_split_paths(path))
        else:
            split.append(path.split(".") if isinstance(path, str) else list(path))
    return split


def _below(paths, key):
    """The rest of each path that goes through this key. An empty one has ended there."""
    return [path[1:] for path in paths if path[0] == key or path[0] == "*"]


def _only(value, paths):
    if isinstance(value, list):
        return [_only(item, paths) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, member in value.items():
        rest = _below(paths, key)
        if [] in rest:
            kept[key] = member
        elif rest:
            kept[key] = _only(member, rest)
    return kept


def _omit(value, paths):
    if isinstance(value, list):
        return [_omit(item, paths) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, member in value.items():
        rest = _below(paths, key)
        if [] not in rest:
            kept[key] = _omit(member, rest) if rest else member
    return kept


def rows(text, where=None, columns=None):
    lines = text.split("\n")
    while lines and (not lines[0].strip() or _RULE.match(lines[0])):
        lines.pop(0)
    if not lines:
        return ""
    titles = _titles(lines)
    lines = lines[len(titles) :]
    delimiter = _delimiter(lines)
    header, *body = _records(lines, delimiter)
    names = [_unquoted(cell) for cell in header]
    for name in columns or []:
        if name not in names:
            raise KeyError(f"there is no column {name!r} among {names}")
    # The empty cells outside a Markdown table's bars stay, so that each row keeps those bars.
    wanted = [index for index in range(len(names)) if not columns or names[index] in columns or not names[index]]
    kept = [header]
    for cells in body:
        is_row = len(cells) > 1 or len(header) == 1  # and not a footer such as `(3 rows)`
        if not where or (is_row and where(_by_name(names, cells))):
            kept.append(cells)
    if columns:
        kept = [[cells[index] for index in wanted if index < len(cells)] for cells in kept]
    return "\n".join([*titles, *[delimiter.join(cells) for cells in kept]])


def _titles(lines):
    """The few lines above the header, such as a sheet's name, which have no delimiter."""
    for index, line in enumerate(lines[:5]):
        if any(sign in line for sign in "\t,|;") and not _RULE.match(line):
            return lines[:index]
    return []


def _delimiter(lines):
    """The one that the first two lines have most of."""
    header = lines[0]
    second = lines[1] if len(lines) > 1 and not _RULE.match(lines[1]) else header
    if header.lstrip().startswith("|"):
        return "|"
    return max(["\t", ",", "|", ";"], key=lambda sign: min(header.count(sign), second.count(sign)))


def _records(lines, delimiter):
    """The cells of each row, as they are spelled. A quoted cell may hold the delimiter, and go on over lines."""
    records = []
    is_open = False
    for line in lines:
        if not is_open:
            if not line.strip() or _RULE.match(line):
                continue
            if '"' not in line and "\\" not in line:
                records.append(line.split(delimiter))
                continue
            records.append([])
        cells = records[-1]
        joint = "\n"
        for piece in line.split(delimiter):
            if is_open:
                cells[-1] += joint + piece
            else:
                cells.append(piece)
            joint = delimiter
            is_open = _goes_on(cells[-1], delimiter)
        if delimiter == "|":  # where only a bar is ever escaped, and never a line's end
            is_open = False
    return records


def _goes_on(cell, delimiter):
    if delimiter == "|":
        return cell.endswith("\\")
    return cell.lstrip().startswith('"') and cell.count('"') % 2 == 1


def _by_name(names, cells):
    return {names[index]: _unquoted(cells[index]) if index < len(cells) else "" for index in range(len(names))}


def _unquoted(cell):
    cell = cell.strip()
    if len(cell) > 1 and cell.startswith('"') and cell.endswith('"'):
        return cell[1:-1].replace('""', '"')
    return cell
