// The list of outputs. All that it shows follows from one state, which the browser's history keeps for Back.

const NOT_RECORDED = "A command's arguments are not recorded, as they may hold passwords.";

const idOf = (entry) => `${entry.time} ${entry.handle}`; // it outlasts a new report at the same address

function listRow(entry) {
  const net = entry.before - entry.after - entry.expanded;
  const marks = listed([entry.expanded && "↩ expanded", entry.rerun && "↻ then run again"]);
  const cells = [
    html("b", {}, titleOf(entry)),
    html("span", { class: entry.expanded ? "lost" : "saved" }, `${share(net, entry.before)} ${entry.expanded ? "net" : "cut"}`),
    html("small", { title: entry.writer }, listed([when(entry.time), entry.action === "replayed" ? "replay" : entry.writer])),
    html("small", {}, `${rounded(entry.before)} → ${rounded(entry.after + entry.expanded)}`),
    html("code", { title: entry.preview }, entry.preview),
    marks && html("strong", { class: "lost" }, marks),
  ];
  return button({}, cells, () => update({ chosen: idOf(entry) }));
}

function textOf({ words, tool, writer, reason, handle, preview }) {
  return [words, tool, writer, reason, handle, preview].join("\n").toLowerCase().replace(/[ \t]+/g, " ");
}

// A recorded word that was asked for counts for a run. Another subcommand counts against it, but a wrapper does not.
function closeness({ words, tool }, names) {
  const recorded = words.toLowerCase().split(" ");
  const subcommands = recorded.slice(recorded.indexOf(tool.toLowerCase()) + 1).filter(Boolean);
  const isAsked = (word) => names.includes(word);
  return recorded.filter(isAsked).length - subcommands.filter((word) => !isAsked(word)).length;
}

// The outputs that have the text, or else the closest runs of a program that it names; and what to say about them.
function found(text) {
  const words = text.toLowerCase().trim().split(/\s+/);
  const exact = outputs.filter((entry) => textOf(entry).includes(words.join(" ")));
  if (exact.length) return [exact, ""];
  const names = words.map((word) => word.split("/").at(-1));
  const runs = outputs.filter((entry) => entry.tool && names.includes(entry.tool.toLowerCase()));
  if (!runs.length) return [[], whyNone(names)];
  const scores = runs.map((entry) => closeness(entry, names));
  const best = Math.max(...scores);
  return [runs.filter((_, at) => scores[at] === best), `These are the closest runs. ${NOT_RECORDED}`];
}

function whyNone(names) {
  const [tool, account] = Object.entries(summary.by_tool).find(([name]) => names.includes(name.toLowerCase())) ?? [];
  if (account?.cuts) return `No listed output matches. The outputs of ${tool} are older than those in this page.`;
  if (account) return `No output matches. ${counted(account.outputs, "output")} of ${tool} passed unchanged, and only reduced ones are listed.`;
  const searched = "This box finds programs, tools, filters, handles and the line shown in each row.";
  return `No output matches. ${searched} ${NOT_RECORDED} To search an output's text, choose the output first.`;
}

const rows = outputs.map(listRow);
let state = { find: "", only: "", chosen: null, ...history.state };
let onShow;

function update(change) {
  state = { ...state, ...change };
  if (byId("find").value !== state.find) byId("find").value = state.find;
  byId("only").value = state.only;
  let [matching, note] = found(state.find);
  const shown = matching.filter((entry) => !state.only || entry[state.only]);
  if (matching.length && !shown.length) {
    const what = state.only === "rerun" ? "run again" : "expanded";
    note = `None of the ${state.find ? "matching" : "listed"} outputs was ${what}.`;
  }
  byId("none").textContent = note;
  byId("none").hidden = !note;
  const chosen = shown.find((entry) => idOf(entry) === state.chosen) ?? shown[0];
  outputs.forEach((entry, index) => {
    rows[index].hidden = !shown.includes(entry);
    rows[index].setAttribute("aria-current", entry === chosen);
  });
  setTabStop(byId("list"), "button", rows[outputs.indexOf(chosen)]);
  if (chosen !== onShow) showDetail(chosen);
  onShow = chosen;
  history.replaceState(state, "");
}

byId("list").append(...rows);
moveByArrows(byId("list"), "button", (row) => row.click());
document.querySelector("nav").addEventListener("input", () => update({ find: byId("find").value, only: byId("only").value }));
byId("outputs").hidden = !outputs.length;
byId("outputs").classList.toggle("single", outputs.length === 1);
document.querySelector("nav").hidden = outputs.length === 1;
if (outputs.length === 1) state = { find: "", only: "" }; // an earlier page at this address may have had a list
update();
