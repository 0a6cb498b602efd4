// What the pages add to their HTML: the theme, tooltips, keys, unfolding calls, and live updates.
"use strict";

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A cookie, unlike local storage, outlives a change of port.
root.dataset.theme = document.cookie.match(/argos-theme=(light|dark)/)?.[1] ?? "";

// The token has become a cookie, and should not stay in the address bar.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

addEventListener("click", async ({ target }) => {
  if (target.id === "theme") {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    document.cookie = `argos-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`;
  } else if (target.dataset.copy) {
    await navigator.clipboard.writeText(byId(target.dataset.copy).textContent);
    target.textContent = "Copied";
    await pause(1500);
    target.textContent = "Copy";
  }
});

addEventListener("change", ({ target }) => target.matches("select") && target.form.requestSubmit());

addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
}, true);

addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.select();
  } else if (step && !event.altKey && event.target.matches(".chart a")) {
    event.preventDefault();
    const columns = [...event.target.parentNode.querySelectorAll("a")];
    columns[columns.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Escape") {
    byId("tip").hidden = true;
  }
});

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// `data-tip` is a title, then a colour's class, a name and a value on each line.
function showTip({ target }) {
  const [tip, owner] = [byId("tip"), target.closest?.("[data-tip]")];
  if (!tip || (tip.hidden = !owner)) return;
  const [title, ...lines] = owner.dataset.tip.split("\n");
  const cells = lines.map((line) => line.split("\t"));
  const row = ([colour, name, value]) => [element("i", "", colour), element("span", name), element("b", value)];
  tip.replaceChildren(element("strong", title), ...cells.flatMap(row));
  const box = owner.getBoundingClientRect();
  const fitsRight = box.right + tip.offsetWidth + 16 < root.clientWidth;
  tip.style.left = `${Math.max(8, fitsRight ? box.right + 8 : box.left - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.max(8, Math.min(box.top, innerHeight - tip.offsetHeight - 8))}px`;
}
addEventListener("pointerover", showTip);
addEventListener("focusin", showTip);
addEventListener("scroll", () => showTip({ target: document.activeElement }), { passive: true });

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function fill(body) {
  if (!body || body.hasChildNodes()) return;
  try {
    body.replaceChildren(...(await fetchPage(body.dataset.source)).body.children);
  } catch {
    byId("stopped").hidden = false;
  }
}
addEventListener("toggle", ({ target }) => target.open && fill(target.querySelector(":scope > [data-source]")), true);

// A link to a call or to a line of a sub-agent unfolds what hides it.
function reveal() {
  const target = location.hash.startsWith("#e") && byId(location.hash.slice(1));
  if (!target) return;
  for (let node = target.querySelector("details") ?? target; node; node = node.parentElement) {
    if (node.matches("details")) node.open = true;
  }
  target.scrollIntoView({ block: "center" });
}
addEventListener("hashchange", reveal);

// Changes only what differs, so that focus, selection and what is unfolded all stay.
function morph(old, fresh) {
  if (old.isEqualNode(fresh) || (old.id === "filters" && old.contains(document.activeElement))) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
  if (old.dataset.source && old.dataset.source === fresh.dataset.source) return;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? byId(child.id) : next?.id ? null : next;
    if (match?.parentNode !== old) {
      old.insertBefore(child, next);
      continue;
    }
    while (next && next !== match) next = discard(next);
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) next = discard(next);
}

function discard(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}

async function follow(main) {
  while (main.dataset.head) {
    // A browser opens few connections to one host, so a hidden tab gives its own up.
    while (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    try {
      const hiding = new AbortController();
      addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
      await fetch(`/live?after=${main.dataset.head}`, { signal: hiding.signal }).finally(() => hiding.abort());
      const started = performance.now();
      const page = await fetchPage(location.href);
      const isAtEnd = byId("about") && scrollY > 0 && scrollY + innerHeight > root.scrollHeight - 48;
      morph(main, page.querySelector("main"));
      document.title = page.title;
      main.querySelectorAll("[open] > [data-source]").forEach(fill);
      if (isAtEnd) scrollTo(0, root.scrollHeight);
      byId("stopped").hidden = true;
      // However busy the agents are, drawing takes a small share of the time.
      await pause(Math.min(2000, (performance.now() - started) * (byId("about") ? 1 : 8)));
    } catch (error) {
      if (error.name === "AbortError") continue;
      byId("stopped").hidden = false;
      await pause(2000);
    }
  }
}

addEventListener("DOMContentLoaded", () => {
  reveal();
  follow(document.querySelector("main"));
});
