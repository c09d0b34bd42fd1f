// The list of outputs, and one output's lines. Only the rows on show are in the document.

const PAGE = 500; // guess: rows that one click adds
const CONTEXT = 2; // guess: cut lines shown at each end of a fold
const CLIP = 1500; // guess: characters of a piece shown before a click

// A row is { number, state, parts }, a part is [state, text], and a row with `absent` stands for that many lines.
function rowsOf(pieces) {
  const rows = [];
  let [number, parts] = [1, []];
  const endLine = (state) => {
    rows.push({ number: number++, state: parts.some(([own]) => own === "kept") ? "kept" : state, parts });
    parts = [];
  };
  for (const [state, value] of pieces) {
    if (state === "absent") {
      if (parts.length || !value) parts.push(["cut", " ⋯ not in this page ⋯ "]);
      const ended = value && parts.length ? (endLine("cut"), 1) : 0;
      if (value > ended) rows.push({ number, state, absent: value - ended });
      number += value - ended;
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

function button(attributes, label, action) {
  const node = html("button", attributes, label);
  node.addEventListener("click", () => action(node));
  return node;
}

function clipped(text, limit = CLIP) {
  if (text.length <= limit * 1.2) return [text];
  const rest = text.slice(limit);
  const more = (node) => node.replaceWith(...clipped(rest, 20 * CLIP));
  return [text.slice(0, limit), button({}, ` ⋯ ${counted(rest.length, "more character")}`, more)];
}

function partsOf(parts, state) {
  return parts.flatMap(([own, text]) => {
    const nodes = clipped(text.replace(/\r$/, "").replaceAll("\r", "␍"), own === "cut" && state === "kept" ? CLIP / 5 : CLIP);
    return own === "cut" && state === "kept" && text.trim() ? html("del", { title: "cut" }, nodes) : nodes;
  });
}

function line({ number, state, parts, absent }) {
  if (absent) return html("div", { class: "fold" }, `⋯ ${counted(absent, "cut line")} not in this page`);
  return html("div", { class: `line ${state}`, "data-number": number }, html("div", {}, parts.length ? partsOf(parts, state) : " "));
}

function fold(rows) {
  const label = `⋯ show ${counted(rows.length, "more cut line")}, ${figure(rows[0].number)} to ${figure(rows.at(-1).number)}`;
  const rest = () => (rows.length > PAGE ? [fold(rows.slice(PAGE))] : []);
  return button({ class: "fold" }, label, (node) => node.replaceWith(...rows.slice(0, PAGE).map(line), ...rest()));
}

// The rows, with the middle of each long run of cut ones as one fold.
function* folded(rows) {
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (rows[start].state === "cut" && rows[end]?.state === "cut") end++;
    const run = rows.slice(start, end);
    if (run.length <= 2 * CONTEXT + 2) yield* run.map(line);
    else yield* [...run.slice(0, CONTEXT).map(line), fold(run.slice(CONTEXT, -CONTEXT)), ...run.slice(-CONTEXT).map(line)];
  }
}

function paged(source, next = source.next()) {
  const nodes = [];
  for (; !next.done && nodes.length < PAGE; next = source.next()) nodes.push(next.value);
  return next.done ? nodes : [...nodes, button({ class: "fold" }, "⋯ show what follows", (node) => node.replaceWith(...paged(source, next)))];
}

function views({ pieces, sent }, lines) {
  let rows;
  const words = html("input", { id: "search", type: "search", placeholder: "Search this output", "aria-label": "Search this output" });
  const show = () => {
    lines.replaceChildren(...(words.value ? searched(rows, words.value) : paged(folded(rows))));
    lines.scrollTop = 0;
  };
  words.addEventListener("input", show);
  const choices = [["Kept and cut", pieces], ["As sent", sent && [["sent", sent]]]].filter(([, content]) => content);
  const buttons = choices.map(([label, content]) =>
    button({}, label, (chosen) => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === chosen);
      rows = rowsOf(content);
      show();
    }),
  );
  buttons[0]?.click();
  return buttons.length && html("div", { class: "views" }, words, buttons);
}

function showOutput(index) {
  const [entry, detail] = [outputs[index], embedded(`detail-${index}`)];
  const lines = html("div", { class: "lines", tabindex: 0 });
  const facts = [`${figure(entry.before)} → ${figure(entry.after)} tokens`, entry.expanded && `${figure(entry.expanded)} expanded later`, entry.writer, entry.handle];
  const title = html("div", {}, html("h2", {}, entry.tool || "(unnamed)"), html("small", {}, facts.filter(Boolean).join(" · ")));
  byId("detail").replaceChildren();
  filled(byId("detail"), {}, [
    html("div", { class: "head" }, title, views(detail, lines)),
    entry.reason && html("p", { class: "reason" }, html("small", {}, "Reason: "), entry.reason),
    detail.notice && html("p", { class: "notice" }, detail.notice.split("`").map((text, at) => (at % 2 ? html("code", {}, text) : text))),
    detail.program && html("details", { open: "" }, html("summary", {}, "Filter"), html("pre", {}, detail.program.trimEnd())),
    lines,
  ]);
  entries.forEach((node, at) => node.setAttribute("aria-current", at === index));
}

const entries = outputs.map((entry, index) => {
  const net = entry.before - entry.after - entry.expanded;
  const marks = [entry.expanded && "↩ expanded", entry.rerun && "↻ run again"].filter(Boolean).join(" · ");
  const cells = [
    html("b", {}, entry.tool || "(unnamed)"),
    html("span", { class: marks ? "lost" : "saved" }, `${share(net, entry.before)} ${entry.expanded ? "net" : "cut"}`),
    html("small", {}, `${when(entry.time)} · ${entry.writer}`),
    html("small", {}, `${rounded(entry.before)} → ${rounded(entry.after + entry.expanded)}`),
    html("code", { title: entry.preview }, entry.preview),
    marks && html("strong", { class: "lost" }, marks),
  ];
  return button({}, cells, () => showOutput(index));
});

document.querySelector("nav").addEventListener("input", () => {
  const [words, sign] = [byId("find").value.trim().toLowerCase(), byId("only").value];
  outputs.forEach((entry, index) => {
    const text = [entry.tool, entry.writer, entry.reason, entry.handle, entry.preview].join(" ").toLowerCase();
    entries[index].hidden = !text.includes(words) || Boolean(sign && !entry[sign]);
  });
  byId("none").hidden = entries.some((entry) => !entry.hidden);
});
byId("list").append(...entries);
byId("outputs").hidden = !outputs.length;
byId("outputs").classList.toggle("single", outputs.length === 1);
document.querySelector("nav").hidden = outputs.length === 1;
if (outputs.length) showOutput(0);
