// The totals, the charts and the tables.

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function card(title, value, note, colour = "") {
  const parts = [html("small", {}, title), html("strong", { class: colour }, value), html("small", {}, note)];
  return html("div", { class: "card" }, parts);
}

function totals() {
  const { dollars, model, billed, first_saved: saved, net_saved: net, received } = summary;
  const netNote = handle ? "after markers" : `${money(dollars.net_saved)} after model spend`;
  const cards = [
    card("Net tokens saved", figure(net), netNote, net < 0 ? "lost" : "saved"),
    card("Saved the first time", figure(saved), `${share(saved, received)} of ${figure(received)} received`),
    card("Given back by expanding", figure(summary.expanded), `${figure(summary.cuts_expanded)} of ${counted(summary.cuts, "cut")}`),
  ];
  // Model calls and a conversation's replays are not recorded by handle, so one output's page claims neither.
  if (handle) return cards;
  cards.push(card("Model spend", money(model.dollars), counted(model.calls, "call")));
  cards.push(card("Saved again in replays", figure(summary.replayed_saved), `${money(dollars.replayed_saved)}, not in the net`, "again"));
  if (billed.requests) {
    const note = `${share(billed.read, billed.input)} cached; savings equal ${share(billed.saved_dollars, billed.dollars)} of its cost`;
    cards.push(card("Billed input", figure(billed.input), note));
  }
  return cards;
}

// Each series is { field, colour, sign, name }.
function chart(title, series) {
  const { start, step, periods } = timeline;
  const isAlone = !summary.replayed_saved && innerWidth > 1000; // it then has the whole row
  const [left, right, top, bottom] = [44, isAlone ? 1196 : 596, 8, 88];
  const values = series.flatMap(({ field, sign }) => periods.map((period) => sign * period[field]));
  if (!values.some(Boolean)) return null;
  const low = Math.min(0, ...values);
  const high = Math.max(1, ...values);
  const y = (value) => top + ((high - value) / (high - low)) * (bottom - top);
  const width = (right - left) / Math.max(periods.length, 12);
  const label = (at) => when(start + at * step, step < 86400);
  const levels = [0, high, low].filter((level, at) => !at || Math.abs(y(level) - y(0)) > 11);
  const axis = levels.flatMap((level) => [
    svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
    svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, rounded(level)),
  ]);
  const bars = series.flatMap(({ field, colour, sign, name }) =>
    periods.map((period, at) => {
      const end = y(sign * period[field]);
      const box = { x: left + (at + 0.12) * width, width: 0.76 * width, y: Math.min(y(0), end), height: Math.abs(y(0) - end) };
      return svg("rect", { ...box, class: colour }, svg("title", {}, `${label(at)}: ${figure(period[field])} ${name}`));
    }),
  );
  const dates = [svg("text", { x: left, y: bottom + 16 }, label(0))];
  if (periods.length > 4) {
    const place = { x: left + periods.length * width, y: bottom + 16, "text-anchor": "end" };
    dates.push(svg("text", place, label(periods.length - 1)));
  }
  const legend = series.map(({ colour, name }) => html("small", { class: colour }, `■ ${name}`));
  const drawing = svg("svg", { viewBox: `0 0 ${right + 4} 108`, role: "img", "aria-label": title }, axis, bars, dates);
  return html("div", { class: "card" }, html("h2", {}, title, legend), drawing);
}

function charts() {
  return [
    chart("Tokens over time", [
      { field: "first_saved", colour: "saved", sign: 1, name: "saved the first time" },
      { field: "expanded", colour: "lost", sign: -1, name: "expanded" },
    ]),
    chart("Replays over time", [{ field: "replayed_saved", colour: "again", sign: 1, name: "saved again" }]),
  ];
}

function table([[title, ...headings], ...rows]) {
  const heading = html("tr", {}, ["", ...headings].map((text) => html("th", {}, text)));
  const cell = (text, at) => html("td", at && text.startsWith("-") ? { class: "lost" } : {}, text);
  const body = rows.map((row) => html("tr", {}, row.map(cell)));
  return html("div", { class: "card" }, html("h2", {}, title), html("table", {}, heading, body));
}

function scope() {
  if (handle) return `The output ${handle}. Tokens are estimates.`;
  if (!summary.since) return "Nothing is recorded yet.";
  const list = outputs.length < summary.reduced ? ` The list has ${outputs.length} of them.` : "";
  return `${counted(summary.outputs, "output")} since ${when(summary.since)}, ${figure(summary.reduced)} reduced.${list} Tokens are estimates.`;
}

byId("scope").textContent = scope();
byId("price").textContent = priceNote;
byId("start").hidden = Boolean(handle || summary.since);
byId("all-whole").hidden = Boolean(!summary.outputs || summary.cuts);
document.querySelector("footer").hidden = !byId("start").hidden;
if (summary.since) filled(byId("totals"), {}, totals());
if (summary.since && !handle) {
  filled(byId("charts"), {}, charts());
  filled(byId("tables"), {}, tables.map(table));
}
