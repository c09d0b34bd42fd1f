// The list of outputs, and one output's lines. Only the rows on show are in the document.

const PAGE = 500; // rows that one click adds
const CONTEXT = 2; // cut lines shown at each end of a fold
const CLIP = 1500; // characters of a piece shown before a click

// A row is { number, kind, parts }, a part is [kind, text], and a row with `absent` stands for that many lines.
function rowsOf(pieces) {
  const rows = [];
  let [number, parts] = [1, []];
  const endLine = (kind) => {
    rows.push({ number: number++, kind: parts.some(([own]) => own === "kept") ? "kept" : kind, parts });
    parts = [];
  };
  for (const [kind, value] of pieces) {
    if (kind === "absent") {
      if (parts.length || !value) parts.push(["cut", " ⋯ not in this page ⋯ "]);
      const ended = value && parts.length ? (endLine("cut"), 1) : 0;
      if (value > ended) rows.push({ number, kind, absent: value - ended });
      number += value - ended;
      continue;
    }
    value.split("\n").forEach((text, at) => {
      if (at) endLine(kind);
      if (text) parts.push([kind, text]);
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

function line({ number, kind, parts, absent }) {
  if (absent) return html("div", { class: "fold" }, `⋯ ${counted(absent, "cut line")} not in this page`);
  const shown = parts.flatMap(([own, text]) => {
    const nodes = clipped(text.replace(/\r$/, "").replaceAll("\r", "␍"));
    return own === "cut" && kind === "kept" && text.trim() ? html("del", { title: "cut" }, nodes) : nodes;
  });
  return html("div", { class: `line ${kind}`, "data-number": number }, html("div", {}, shown.length ? shown : " "));
}

function fold(rows) {
  const label = `⋯ show ${counted(rows.length, "more cut line")}, ${figure(rows[0].number)} to ${figure(rows.at(-1).number)}`;
  const rest = () => (rows.length > PAGE ? [fold(rows.slice(PAGE))] : []);
  return button({ class: "fold" }, label, (node) => node.replaceWith(...rows.slice(0, PAGE).map(line), ...rest()));
}

// The rows, with the middle of each long run of cut ones as one array.
function folded(rows) {
  const items = [];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    while (rows[start].kind === "cut" && rows[end]?.kind === "cut") end++;
    const run = rows.slice(start, end);
    if (run.length <= 2 * CONTEXT + 2) items.push(...run);
    else items.push(...run.slice(0, CONTEXT), run.slice(CONTEXT, -CONTEXT), ...run.slice(-CONTEXT));
  }
  return items;
}

function paged(items, start = 0) {
  const nodes = items.slice(start, start + PAGE).map((item) => (Array.isArray(item) ? fold(item) : line(item)));
  const more = (node) => node.replaceWith(...paged(items, start + PAGE));
  return start + PAGE < items.length ? [...nodes, button({ class: "fold" }, "⋯ show what follows", more)] : nodes;
}

function views({ pieces, sent }, lines) {
  const choices = [["Kept and cut", pieces], ["As sent", sent && [["sent", sent]]]].filter(([, content]) => content);
  const buttons = choices.map(([label, content]) =>
    button({}, label, (chosen) => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === chosen);
      lines.replaceChildren(...paged(folded(rowsOf(content))));
      lines.scrollTop = 0;
    }),
  );
  buttons[0]?.click();
  return html("div", { class: "views" }, buttons);
}

function showOutput(index) {
  const [entry, detail] = [outputs[index], embedded(`detail-${index}`)];
  const lines = html("div", { class: "lines", tabindex: 0 });
  const facts = [`${figure(entry.before)} → ${figure(entry.after)} tokens`, entry.expanded && `${figure(entry.expanded)} expanded`, entry.writer, entry.handle];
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
  const cells = [
    html("b", {}, entry.tool || "(unnamed)"),
    html("span", { class: "saved" }, `${share(entry.before - entry.after, entry.before)} cut`),
    html("small", {}, `${when(entry.time)} · ${entry.writer}`),
    html("small", {}, `${rounded(entry.before)} → ${rounded(entry.after)}`),
  ];
  return button({}, cells, () => showOutput(index));
});

byId("find").addEventListener("input", ({ target }) =>
  outputs.forEach(({ tool, writer, reason, handle }, index) => {
    entries[index].hidden = ![tool, writer, reason, handle].join(" ").toLowerCase().includes(target.value.trim().toLowerCase());
  }),
);
byId("list").append(...entries);
byId("outputs").hidden = !outputs.length;
byId("outputs").classList.toggle("single", outputs.length === 1);
document.querySelector("nav").hidden = outputs.length === 1;
if (outputs.length) showOutput(0);
