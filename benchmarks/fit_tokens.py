"""Fit the tables of the token estimate to o200k, and report its error on texts that were held out.

    python -m benchmarks.fit_tokens --data FOLDER --texts FOLDER...

--data holds logs.jsonl.xz and tiktoken/. --texts are searched for source files, documents and gettext
catalogues (/usr/share has them all). Hashes, runs and random characters are generated. Needs scipy.
"""

import argparse
import base64
import json
import lzma
import os
import random
import string
import uuid
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from extractor.core import tokens

SUFFIXES = {".py", ".js", ".ts", ".c", ".h", ".rs", ".go", ".java", ".sh", ".json", ".yaml", ".xml", ".html", ".css"}
SUFFIXES |= {".md", ".rst", ".txt", ".csv", ".sql", ".toml", ".svg"}
OFTEN_READ = {".py", ".js", ".ts", ".go", ".rs", ".java", ".md"}
SCRIPTS = ["zh_CN", "zh_TW", "ja", "ko", "ru", "uk", "el", "ar", "he", "hi", "th", "vi", "de", "fr", "pl", "tr", "ta"]
RANGES = {
    "han": (0x4E00, 0x9FFF),
    "hangul": (0xAC00, 0xD7A3),
    "kana": (0x3041, 0x30FA),
    "cyrillic": (0x410, 0x44F),
    "two bytes": (0xA1, 0x7FF),
    "three bytes": (0x800, 0xD7FF),
    "four bytes": (0x10000, 0x2FFFF),
    "emoji": (0x1F300, 0x1F9FF),
    "boxes": (0x2500, 0x259F),
    "symbols": (0x2190, 0x28FF),
    "printable": (33, 126),
    "letters": (97, 122),
    "capitals": (65, 90),
    "control": (1, 31),
}
UNDERESTIMATE = 3  # how much worse than an overestimate, as it breaks a budget
PRIOR = 0.02

chance = random.Random(0)


def excerpts(text, count):
    for _ in range(count if len(text) > 200 else 0):
        start = text.rfind("\n", 0, chance.randrange(len(text) - 100)) + 1
        yield text[start : start + 600]


def collected(data, folders):
    """(kind, group, text). A group is wholly fitted or wholly held out."""
    with lzma.open(data / "logs.jsonl.xz", "rt", encoding="utf-8", newline="\n") as rows:
        for case in map(json.loads, rows):
            yield from (("log", case["project"], text) for text in excerpts(case["text"], 14))
    paths = defaultdict(list)
    for path in sorted(Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names):
        if path.suffix in SUFFIXES:
            paths[path.suffix].append(path)
        elif path.suffix == ".mo" and path.parts[-3] in SCRIPTS:
            paths[path.parts[-3]].append(path)
    for kind, found in paths.items():
        wanted = 2500 if kind in OFTEN_READ else 400
        found = [path for path in chance.sample(found, min(len(found), wanted // 3)) if path.is_file()]
        for path in found:
            text = path.read_bytes().decode(errors="ignore")
            if path.suffix == ".mo":
                text = "\n".join(message for message in text.split("\0") if len(message) > 8 and not message.isascii())
            yield from ((kind, path.name, part) for part in excerpts(text, min(wanted // len(found) + 1, 20)))


def generated():
    makers = {
        "hex": lambda: chance.randbytes(chance.choice([4, 16, 20, 32])).hex(),
        "HEX": lambda: chance.randbytes(chance.choice([1, 2, 16])).hex().upper(),
        "uuid": lambda: str(uuid.UUID(bytes=chance.randbytes(16))),
        "base64": lambda: base64.b64encode(chance.randbytes(57)).decode(),
        "base32": lambda: base64.b32encode(chance.randbytes(20)).decode().lower(),
        "numbers": lambda: str(round(chance.uniform(-1, 9) * 10 ** chance.randrange(9), chance.choice([None, 2, 6]))),
        "invalid": lambda: chance.randbytes(40).decode(errors="replace"),
        "rules": lambda: chance.choice("│├└┌╭║╔┃") + chance.choice("─━═█░ ") * chance.randint(2, 60),
    }
    for name, (low, high) in RANGES.items():
        makers[name] = lambda low=low, high=high: "".join(
            chr(chance.randint(low, high)) for _ in range(chance.randint(1, 40))
        )
    for kind, make in makers.items():
        for number in range(300):
            yield f"random {kind}", str(number), chance.choice(" \n\n,").join(make() for _ in range(60))[:400]
    for character in string.printable + "─━═█░▒▓■●•·…—é�яあ中한😀✅✓":
        for number in range(12):
            yield "runs", str(number), (character * chance.choice([40, 80, 200, 600]) + "\n") * 3


def pairs_of(text):
    data = b"\n" + text.encode()
    return np.ndarray(len(data) - 1, "<u2", data, strides=(1,))


def boundary_rates(encoding, encoded, pairs):
    """How often a token starts between two bytes. Rare pairs stay near this; unseen ones count as a token."""
    starts = []
    for ids, row in zip(encoded, pairs, strict=True):
        sizes = np.array([len(piece) for piece in encoding.decode_tokens_bytes(ids)])
        starts.append(row[sizes.cumsum() - sizes])
    cut, seen = (np.bincount(np.concatenate(rows), minlength=1 << 16) for rows in (starts, pairs))
    return (cut + 0.5) / (seen + 0.5)


def fit(encoding, texts):
    characters = np.zeros(1 << 16)
    for code in [*range(0x800, 0xD800), *range(0xE000, 0x10000)]:
        characters[code] = len(encoding.encode_ordinary(chr(code))) - 1
    encoded, pairs = [encoding.encode_ordinary(text) for text in texts], [pairs_of(text) for text in texts]
    prior = boundary_rates(encoding, encoded, pairs)
    true = np.array([len(ids) for ids in encoded])
    known = np.array([characters[np.frombuffer(text.encode("utf-16-le"), "<u2")].sum() for text in texts])
    rows = np.cumsum([0, *map(len, pairs)])
    counts = sparse.csr_matrix((np.ones(rows[-1]), np.concatenate(pairs), rows), (len(texts), 1 << 16))
    counts.sum_duplicates()
    scale = 1 / np.sqrt(counts.power(2).T @ (1 / (true + 10) ** 2) + PRIOR)  # evens out the curvature

    def loss(scaled):
        weights = scaled * scale
        error = (counts @ weights + known - true) / (true + 10)
        pull, drift = error * np.where(error < 0, UNDERESTIMATE, 1), weights - prior
        slope = counts.T @ (pull / (true + 10)) + PRIOR * drift
        return (pull @ error + PRIOR * drift @ drift) / 2, slope * scale

    # A pair that ends in a three-byte lead shares its byte with a surcharge of up to two tokens.
    bounds = optimize.Bounds(1 / tokens.UNIT / scale, 1.98 / scale)
    best = optimize.minimize(loss, prior / scale, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 120})
    return (np.concatenate([best.x * scale, characters]) * tokens.UNIT).round().astype(np.uint8)


def report(encoding, tables, held_out):
    ratios = defaultdict(list)
    for kind, text in held_out:
        weight = tables[pairs_of(text)].sum() + tables[1 << 16 :][np.frombuffer(text.encode("utf-16-le"), "<u2")].sum()
        ratios[kind].append(len(encoding.encode_ordinary(text)) * tokens.UNIT / weight)
    print("true / estimated tokens, held-out excerpts of up to 600 characters: mean, 95th percentile, worst")
    for kind, values in sorted(ratios.items()):
        print(f"{kind:20} {np.mean(values):.2f} {np.percentile(values, 95):.2f} {max(values):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--texts", type=Path, nargs="+", required=True)
    args = parser.parse_args()
    os.environ["TIKTOKEN_CACHE_DIR"] = str(args.data / "tiktoken")
    import tiktoken

    encoding, fitted, held_out = tiktoken.get_encoding("o200k_base"), [], []
    for kind, group, text in [*collected(args.data, args.texts), *generated()]:
        (fitted if zlib.crc32(group.encode()) % 5 else held_out).append((kind, text))
    tables = fit(encoding, [text for _, text in fitted])
    Path(tokens.TABLES).write_bytes(tables.tobytes())
    report(encoding, tables, held_out)


if __name__ == "__main__":
    main()
