// Finds text in all of one output, folded or not, and says of each match whether it was kept.

const AROUND = 100; // guess: characters shown on each side of a match
const WIDER = 600; // guess: the same after a click, and what each further click adds
const NEIGHBOURS = 3; // guess: lines shown on each side after a click

// A row's text, and the offset in it at which each part starts.
function indexed(row) {
  if (row.text === undefined) {
    row.text = "";
    row.starts = [];
    for (const [state, text] of row.parts) {
      row.starts.push(row.text.length);
      row.text += state === "absent" ? "\n".repeat(text.length) : text; // our own words must not match
    }
  }
  return row;
}

// The parts of a row between two offsets. One line may have thousands of parts and of matches, hence the bisection.
function between({ parts, starts }, from, to) {
  let [low, high] = [0, parts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (starts[middle] <= from) low = middle;
    else high = middle;
  }
  const found = [];
  for (let at = low; at < parts.length && starts[at] < to; at++) {
    const [state, text] = parts[at];
    found.push([state, text.slice(Math.max(0, from - starts[at]), to - starts[at])]);
  }
  return found;
}

// Each match has the index of its row, its offsets in the row's text, and its state.
function* matches(rows, words) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  for (const [index, row] of rows.entries()) {
    if (row.absent) continue;
    for (const { index: from } of indexed(row).text.matchAll(pattern)) {
      const to = from + words.length;
      const visible = between(row, from, to).filter(([, text]) => text.trim());
      const states = [...new Set(visible.map(([state]) => state))];
      yield { index, from, to, state: states.length > 1 ? "partly cut" : (states[0] ?? row.state) };
    }
  }
}

const stretch = (row, from, to) => partsOf(between(row, from, to), row.state, Infinity);

function textBefore(row, end) {
  const start = Math.max(0, end - WIDER);
  const more = start && opener({}, `${counted(start, "earlier character")} ⋯ `, () => textBefore(row, start));
  return [more, ...stretch(row, start, end)];
}

function textAfter(row, start) {
  const end = start + WIDER;
  const left = row.text.length - end;
  const more = left > 0 && opener({}, ` ⋯ ${counted(left, "more character")}`, () => textAfter(row, end));
  return [...stretch(row, start, end), more];
}

// The lines around a match. However long its own line is, that is shown around the match and not from its start.
function surroundings(rows, { index, from, to }) {
  const row = rows[index];
  const text = html("div", {}, textBefore(row, from), html("mark", {}, stretch(row, from, to)), textAfter(row, to));
  const above = rows.slice(Math.max(0, index - NEIGHBOURS), index);
  const below = rows.slice(index + 1, index + 1 + NEIGHBOURS);
  return html("div", { class: "near" }, above.map(line), numbered(row, text), below.map(line));
}

function matchLine(rows, match) {
  const { index, from, to, state } = match;
  const row = rows[index];
  let near = null;
  const toggle = (tag) => {
    near?.remove();
    near = near ? null : surroundings(rows, match);
    tag.setAttribute("aria-expanded", Boolean(near));
    if (!near) return;
    tag.parentNode.after(near);
    near.querySelector("mark").scrollIntoView({ block: "nearest" });
  };
  const colour = state.endsWith("cut") ? "lost" : "saved";
  const attributes = { class: `tag ${colour}`, title: "Show the text around it", "aria-expanded": false, tabindex: -1 };
  const mark = html("mark", {}, stretch(row, from, to));
  const text = html("div", {}, stretch(row, from - AROUND, from), mark, stretch(row, to, to + AROUND));
  return numbered(row, button(attributes, state === "plain" ? "show" : state, toggle), text);
}

function* matchLines(rows, words) {
  for (const match of matches(rows, words)) yield matchLine(rows, match);
}

// The count, then the matches a page at a time.
function searched(rows, words) {
  const counts = {};
  for (const { state } of matches(rows, words)) counts[state] = (counts[state] ?? 0) + 1;
  const tally = Object.entries(counts).map(([state, count]) => figure(count) + (state === "plain" ? "" : ` ${state}`));
  const isPartial = rows.some((row) => row.absent || row.parts.some(([state]) => state === "absent"));
  const scope = isPartial ? " in the part that this page holds" : "";
  const status = tally.length ? `Matches${scope}: ${tally.join(", ")}` : `No match${scope}.`;
  return [html("p", { class: "fold", id: "tally", role: "status" }, status), ...paged(matchLines(rows, words))];
}
