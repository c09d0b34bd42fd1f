// One output's lines. Only the rows on show are in the document.

const PAGE = 500; // guess: rows that one click adds
const CONTEXT = 2; // guess: cut lines shown at each end of a fold
const CLIP = 1500; // guess: characters of a piece shown before a click

// A row is { number, state, parts }, a part is [state, text], and a row with `absent` stands for that many lines.
function rowsOf(pieces) {
  const rows = [];
  let number = 1;
  let parts = [];
  const endLine = (state) => {
    const hasKept = parts.some(([own]) => own === "kept");
    rows.push({ number: number++, state: hasKept ? "kept" : state, parts });
    parts = [];
  };
  const skip = (lineEnds) => {
    if (parts.length || !lineEnds) parts.push(["absent", " ⋯ not in this page ⋯ "]);
    if (parts.length && lineEnds) {
      endLine(parts[0][0]);
      lineEnds--;
    }
    if (lineEnds) rows.push({ number, state: "absent", absent: lineEnds });
    number += lineEnds;
  };
  for (const [state, value] of pieces) {
    if (state === "absent") {
      skip(value);
      continue;
    }
    value.split("\n").forEach((text, at) => {
      if (at) endLine(state);
      if (text) parts.push([state, text]);
    });
  }
  if (parts.length) endLine(parts[0][0]);
  return rows;
}

function clipped(text, limit) {
  if (text.length <= limit * 1.2) return [text];
  const rest = text.slice(limit);
  const more = opener({}, ` ⋯ ${counted(rest.length, "more character")}`, () => clipped(rest, 20 * CLIP));
  return [text.slice(0, limit), more];
}

// The nodes for parts of a row. What was cut from a kept line is struck through.
function partsOf(parts, rowState, clip = CLIP) {
  return parts.flatMap(([state, raw]) => {
    const text = raw.replace(/\r$/, "").replaceAll("\r", "␍");
    if (state === "absent") return html("small", {}, text);
    const isStruck = state === "cut" && rowState === "kept" && text.trim();
    return isStruck ? html("del", { title: "cut" }, clipped(text, clip / 5)) : clipped(text, clip);
  });
}

function numbered({ number, state }, ...children) {
  return html("div", { class: `line ${state}`, "data-number": number }, ...children);
}

function line(row) {
  if (row.absent) return html("div", { class: "fold" }, `⋯ ${counted(row.absent, "line")} not in this page`);
  return numbered(row, html("div", {}, row.parts.length ? partsOf(row.parts, row.state) : " "));
}

function fold(rows) {
  const range = `${figure(rows[0].number)} to ${figure(rows.at(-1).number)}`;
  const content = () => [...rows.slice(0, PAGE).map(line), rows.length > PAGE && fold(rows.slice(PAGE))];
  return opener({ class: "fold" }, `⋯ show ${counted(rows.length, "more cut line")}, ${range}`, content);
}

// The rows' nodes, with the middle of each long run of cut rows as one fold.
function* folded(rows) {
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (rows[start].state === "cut" && rows[end]?.state === "cut") end++;
    const run = rows.slice(start, end);
    if (run.length <= 2 * CONTEXT + 2) {
      yield* run.map(line);
    } else {
      yield* run.slice(0, CONTEXT).map(line);
      yield fold(run.slice(CONTEXT, -CONTEXT));
      yield* run.slice(-CONTEXT).map(line);
    }
  }
}

// A page of an iterator's nodes, and a button for the next.
function paged(source, next = source.next()) {
  const nodes = [];
  for (; !next.done && nodes.length < PAGE; next = source.next()) nodes.push(next.value);
  if (!next.done) nodes.push(opener({ class: "fold" }, "⋯ show what follows", () => paged(source, next)));
  return nodes;
}
