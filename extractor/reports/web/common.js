// The page's data, and helpers for figures, elements and the keyboard. Outside text only ever becomes a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const { handle, summary, tables, priceNote, timeline, outputs } = embedded("overview");

const figure = new Intl.NumberFormat("en-US").format;
const rounded = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const listed = (facts) => facts.filter(Boolean).join(" · ");

// Rounded down, so that nearly all never reads as all.
function share(part, whole) {
  return whole ? `${(Math.floor((1000 * part) / whole) / 10).toFixed(1)}%` : "0%";
}

function money(amount) {
  const size = Math.abs(amount);
  return `${amount < 0 ? "-" : ""}$${size.toFixed(size && size < 1 ? 4 : 2)}`;
}

function when(seconds, withClock = true) {
  const clock = withClock ? { hour: "2-digit", minute: "2-digit" } : {};
  return new Date(seconds * 1000).toLocaleString("en-GB", { day: "numeric", month: "short", ...clock });
}

// Children that are false, empty or 0 are left out.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

function button(attributes, label, action) {
  const node = html("button", attributes, label);
  node.addEventListener("click", () => action(node));
  return node;
}

// A button that gives way to what `content` returns. The focus moves there, or the keyboard would lose its place.
function opener(attributes, label, content) {
  return button(attributes, label, (node) => {
    const opened = html(node.matches(".fold") ? "div" : "span", { tabindex: -1 }, content());
    node.replaceWith(opened);
    opened.focus({ preventScroll: true });
  });
}

// Makes `current` the only one of the container's rows that Tab stops at.
function setTabStop(container, selector, current) {
  for (const row of container.querySelectorAll(selector)) row.tabIndex = row === current ? 0 : -1;
}

// Lets the arrow keys, Home and End move between the container's rows.
function moveByArrows(container, selector, onMove = () => {}) {
  container.addEventListener("keydown", (event) => {
    const rows = [...container.querySelectorAll(selector)].filter((row) => !row.hidden);
    const at = rows.indexOf(event.target);
    const next = { ArrowDown: rows[at + 1], ArrowUp: rows[at - 1], Home: rows[0], End: rows.at(-1) }[event.key];
    if (at < 0 || !next || event.altKey) return;
    event.preventDefault();
    setTabStop(container, selector, next);
    next.focus();
    onMove(next);
  });
}
