// The pane that shows one output: its figures, its filter and its lines.

const titleOf = (entry) => entry.words || entry.tool || "(unnamed)";

// The search box, and the buttons that choose what `lines` shows.
function views({ pieces, sent }, lines) {
  let rows;
  const label = "Search this output";
  const words = html("input", { id: "search", type: "search", autocomplete: "off", placeholder: label, "aria-label": label });
  const show = () => {
    lines.replaceChildren(...(words.value ? searched(rows, words.value) : paged(folded(rows))));
    lines.scrollTop = 0;
    setTabStop(lines, ".tag", lines.querySelector(".tag"));
  };
  words.addEventListener("input", show);
  const choice = (name, content) =>
    button({}, name, (chosen) => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === chosen);
      rows = rowsOf(content);
      show();
    });
  const buttons = [];
  if (pieces) buttons.push(choice(pieces[0][0] === "plain" ? "Original" : "Kept and cut", pieces));
  if (sent) buttons.push(choice("As sent", [["plain", sent]]));
  buttons[0]?.click();
  return buttons.length && html("div", { class: "views" }, words, buttons);
}

// Text between backticks is a command.
function notice(text) {
  const parts = text.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
  return html("p", { class: "notice" }, parts);
}

function factsOf({ before, after, expanded, writer, gain, handle }) {
  return listed([
    before && `${figure(before)} → ${figure(after)} tokens`,
    expanded && `${figure(expanded)} expanded later`,
    writer,
    gain !== undefined && `${figure(Math.abs(gain))} ${gain < 0 ? "more" : "fewer"} than built-in`,
    handle,
  ]);
}

function showDetail(entry) {
  byId("detail").replaceChildren();
  if (!entry) return;
  const detail = embedded(entry.detail);
  const lines = html("div", { class: "lines", tabindex: 0, role: "group", "aria-label": "Lines of the output" });
  moveByArrows(lines, ".tag");
  const title = html("div", {}, html("h2", {}, titleOf(entry)), html("small", {}, factsOf(entry)));
  const filter = detail.program && [html("summary", {}, "Filter"), html("pre", {}, detail.program.trimEnd())];
  // A shipped filter is long and the same each time. One that was written for this output tells what was wanted.
  const isOpen = !entry.writer.startsWith("shipped");
  filled(byId("detail"), {}, [
    html("div", { class: "head" }, title, views(detail, lines)),
    entry.reason && html("p", { class: "reason" }, html("small", {}, "Reason: "), entry.reason),
    detail.notice && notice(detail.notice),
    filter && html("details", isOpen ? { open: "" } : {}, filter),
    lines,
  ]);
}
