// The totals, the charts and the tables. Outside text only ever becomes a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const { handle, summary, timeline, outputs } = embedded("overview");

const figure = new Intl.NumberFormat("en-US").format;
const rounded = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const share = (part, whole) => `${whole ? (Math.floor((1000 * part) / whole) / 10).toFixed(1) : 0}%`; // never rounded up
const money = (amount) => `${amount < 0 ? "-" : ""}$${Math.abs(amount).toFixed(Math.abs(amount) < 1 && amount ? 4 : 2)}`;
const when = (seconds, clock = true) =>
  new Date(seconds * 1000).toLocaleString("en-GB", { day: "numeric", month: "short", ...(clock && { hour: "2-digit", minute: "2-digit" }) });

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function showTotals() {
  const { dollars, model, billed, net_saved: net } = summary;
  const card = (title, value, colour, note) =>
    html("div", { class: "card" }, html("small", {}, title), html("strong", { class: colour }, value), html("small", {}, note));
  // Model calls and a conversation's replays are not recorded by handle, so one output's page claims neither.
  filled(byId("totals"), {}, [
    card("Net tokens saved", figure(net), net < 0 ? "lost" : "saved", handle ? "after markers" : `${money(dollars.net_saved)} after model spend`),
    card("Saved the first time", figure(summary.first_saved), "", `${share(summary.first_saved, summary.received)} of ${figure(summary.received)} received`),
    card("Given back by expanding", figure(summary.expanded), "", `${figure(summary.cuts_expanded)} of ${counted(summary.cuts, "cut")}`),
    !handle && card("Model spend", money(model.dollars), "", counted(model.calls, "call")),
    !handle && card("Saved again in replays", figure(summary.replayed_saved), "again", `${money(dollars.replayed_saved)}, not in the net`),
    billed.requests && card("Billed input", figure(billed.input), "", `${share(billed.read, billed.input)} cached; savings equal ${share(billed.saved_dollars, billed.dollars)} of its cost`),
  ]);
}

// Each series is [field, colour, sign, name].
function chart(title, series) {
  const { start, step, periods } = timeline;
  const [left, right, top, bottom] = [44, 596, 8, 88];
  const values = series.flatMap(([field, , sign]) => periods.map((period) => sign * period[field]));
  const [low, high] = [Math.min(0, ...values), Math.max(1, ...values)];
  const y = (value) => top + ((high - value) / (high - low)) * (bottom - top);
  const width = (right - left) / Math.max(periods.length, 12);
  const label = (at) => when(start + at * step, step < 86400);
  const levels = [0, high, low].filter((level, at) => !at || Math.abs(y(level) - y(0)) > 11);
  const axis = levels.flatMap((level) => [
    svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
    svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, rounded(level)),
  ]);
  const bars = series.flatMap(([field, colour, sign, name]) =>
    periods.map((period, at) => {
      const ends = [y(0), y(sign * period[field])];
      const box = { x: left + (at + 0.12) * width, width: 0.76 * width, y: Math.min(...ends), height: Math.abs(ends[0] - ends[1]) };
      return svg("rect", { ...box, class: colour }, svg("title", {}, `${label(at)}: ${figure(period[field])} ${name}`));
    }),
  );
  const dates = [svg("text", { x: left, y: bottom + 16 }, label(0))];
  const end = { x: left + periods.length * width, y: bottom + 16, "text-anchor": "end" };
  if (periods.length > 4) dates.push(svg("text", end, label(periods.length - 1)));
  const legend = series.map(([, colour, , name]) => html("small", { class: colour }, `■ ${name}`));
  const drawing = svg("svg", { viewBox: "0 0 600 108", role: "img", "aria-label": title }, axis, bars, dates);
  return html("div", { class: "card" }, html("h2", {}, title, legend), drawing);
}

function table(title, rows, columns) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const body = Object.entries(rows).map(([name, fields]) => row("td", [name, ...Object.keys(columns).map((column) => figure(fields[column]))]));
  const heading = row("th", ["", ...Object.values(columns)]);
  return body.length && html("div", { class: "card" }, html("h2", {}, title), html("table", {}, heading, body));
}

function showHistory() {
  const accounts = { outputs: "outputs", first_saved: "first time", expanded: "expanded", net_saved: "net", replayed_saved: "replayed" };
  const harm = { cuts: "cuts", cuts_expanded: "expanded", reruns: "run again", possible_reruns: "again, perhaps after an edit" };
  const reasons = { outputs: "outputs", tokens: "tokens" };
  filled(byId("charts"), {}, [
    chart("Tokens over time", [["first_saved", "saved", 1, "saved the first time"], ["expanded", "lost", -1, "expanded"]]),
    chart("Replays over time", [["replayed_saved", "again", 1, "saved again"]]),
  ]);
  filled(byId("tables"), {}, [
    table("By tool", summary.by_tool, accounts),
    table("By writer", summary.by_writer, accounts),
    table("What followed a cut", Object.fromEntries(Object.entries(summary.by_tool).filter(([, tool]) => tool.cuts)), harm),
    table("Passed unchanged", summary.unchanged, reasons),
    table("Reduced, with a remark", summary.remarks, reasons),
  ]);
}

function scope() {
  if (handle) return `The output ${handle}. Tokens are estimates.`;
  if (!summary.since) return "Nothing is recorded yet.";
  const listed = outputs.length < summary.reduced ? `, ${outputs.length} listed` : "";
  return `${counted(summary.outputs, "output")} since ${when(summary.since)}, ${figure(summary.reduced)} reduced${listed}. Tokens are estimates.`;
}

byId("scope").textContent = scope();
byId("pricing").textContent =
  `Savings are net of markers. Input is priced at $${summary.dollars.price} a million tokens, new text as written to ` +
  "the prompt cache and replays as read from it. This file holds your tools' output: share it with care.";
showTotals();
if (summary.since && !handle) showHistory();
