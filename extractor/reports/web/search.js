// Finds text in all of one output, folded or not, and says of each match whether it was kept.

const AROUND = 100; // guess: characters shown on each side of a match
const NEIGHBOURS = 3; // guess: lines shown on each side after a click

// The parts of a row between two offsets.
function between(parts, from, to) {
  const found = [];
  for (let at = 0, start = 0; at < parts.length && start < to; start += parts[at++][1].length) {
    const [state, text] = parts[at];
    if (start + text.length > from) found.push([state, text.slice(Math.max(0, from - start), to - start)]);
  }
  return found;
}

// Each has the index of its row, the parts around it, and its offsets in those.
function* matches(rows, words) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  for (const [index, row] of rows.entries()) {
    if (row.absent) continue;
    let [first, start] = [0, 0]; // the first part near the match: one line may have thousands of both
    for (const match of (row.text ??= row.parts.map(([, text]) => text).join("")).matchAll(pattern)) {
      while (start + row.parts[first][1].length <= match.index - AROUND) start += row.parts[first++][1].length;
      const [parts, from] = [row.parts.slice(first, first + 2 * AROUND + words.length), match.index - start];
      const states = new Set(between(parts, from, from + words.length).flatMap(([state, text]) => (text.trim() ? state : [])));
      yield { index, parts, from, to: from + words.length, state: states.size > 1 ? "partly cut" : ([...states][0] ?? row.state) };
    }
  }
}

function matchLine(rows, { index, parts, from, to, state }) {
  const row = rows[index];
  const shown = (start, end) => partsOf(between(parts, start, end), row.state);
  const near = rows.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1);
  const widen = (tag) => tag.closest(".line").replaceWith(html("div", { class: "near" }, near.map(line)));
  const tag = button({ class: `tag ${state === "kept" ? "saved" : "lost"}`, title: "Show the lines around it" }, state, widen);
  const text = html("div", {}, shown(from - AROUND, from), html("mark", {}, shown(from, to)), shown(to, to + AROUND));
  return html("div", { class: `line ${row.state}`, "data-number": row.number }, state !== "sent" && tag, text);
}

// The count, then the matches a page at a time.
function searched(rows, words) {
  const counts = {};
  for (const { state } of matches(rows, words)) counts[state] = (counts[state] ?? 0) + 1;
  const tally = Object.entries(counts).map(([state, count]) => `${figure(count)} ${state}`).join(", ");
  const scope = rows.some((row) => row.absent) ? " in the part that this page holds" : "";
  const nodes = (function* () { for (const match of matches(rows, words)) yield matchLine(rows, match); })();
  return [html("p", { class: "fold", id: "tally", role: "status" }, tally ? `Matches${scope}: ${tally}` : `No match${scope}.`), ...paged(nodes)];
}
