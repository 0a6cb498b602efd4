// What the pages add to their HTML: the theme, tooltips, keys, unfolding calls, and live updates.
"use strict";

const root = document.documentElement;
/** @param {string} id */
const byId = (id) => document.getElementById(id);
/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
/** @param {Event} event */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);
/** @param {boolean} isLive */
const sayLive = (isLive) => byId("stopped")?.toggleAttribute("hidden", isLive);

// A cookie, unlike local storage, outlives a change of port.
root.dataset.theme = document.cookie.match(/argos-theme=(light|dark)/)?.[1] ?? "";

// The token has become a cookie, and should not stay in the address bar.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

addEventListener("click", async (event) => {
  const target = targetOf(event);
  if (target.id === "theme") {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    document.cookie = `argos-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=strict`;
  } else if (target.dataset.copy) {
    await navigator.clipboard.writeText(byId(target.dataset.copy)?.textContent ?? "");
    target.textContent = "Copied";
    await pause(1500);
    target.textContent = "Copy";
  }
});

addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && target.form?.requestSubmit());

addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of Array.from(formData)) if (!value) formData.delete(name);
}, true);

addEventListener("keydown", (event) => {
  const [target, search] = [targetOf(event), document.querySelector("[type=search]")];
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "/" && search instanceof HTMLInputElement && target !== search) {
    event.preventDefault();
    search.select();
  } else if (step && !event.altKey && target.matches(".chart a")) {
    event.preventDefault();
    /** @type {HTMLElement[]} */
    const columns = Array.from(target.parentNode?.querySelectorAll("a") ?? []);
    columns[columns.indexOf(target) + step]?.focus();
  } else if (event.key === "Escape") {
    showTip(null);
  }
});

/** @type {(tag: string, textContent: string, className?: string) => HTMLElement} */
const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

/**
 * `data-tip` is a title, then a colour's class, a name and a value on each line.
 * @param {Element | null} target
 */
function showTip(target) {
  const [tip, owner] = [byId("tip"), target?.closest("[data-tip]")];
  tip?.toggleAttribute("hidden", !owner);
  if (!tip || !owner) return;
  const [title, ...lines] = (owner.getAttribute("data-tip") ?? "").split("\n");
  const cells = lines.flatMap((line) => {
    const [colour, name, value] = line.split("\t");
    return [element("i", "", colour), element("span", name), element("b", value)];
  });
  tip.replaceChildren(element("strong", title), ...cells);
  const box = owner.getBoundingClientRect();
  const fitsRight = box.right + tip.offsetWidth + 16 < root.clientWidth;
  tip.style.left = `${Math.max(8, fitsRight ? box.right + 8 : box.left - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.max(8, Math.min(box.top, innerHeight - tip.offsetHeight - 8))}px`;
}
addEventListener("pointerover", (event) => showTip(targetOf(event)));
addEventListener("focusin", (event) => showTip(targetOf(event)));
addEventListener("scroll", () => showTip(document.activeElement), { passive: true });

/** @param {string} url */
async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Fetches the input and output of each call that is unfolded and still empty. */
function fillCalls() {
  for (const body of document.querySelectorAll("[open] > [data-source]:empty")) {
    fetchPage(body.getAttribute("data-source") ?? "").then((page) => body.replaceChildren(...page.body.children), () => sayLive(false));
  }
}
addEventListener("toggle", fillCalls, true);

/** A link to a call or to a line of a sub-agent unfolds what hides it. */
function reveal() {
  const target = location.hash.startsWith("#e") && byId(location.hash.slice(1));
  if (!target) return;
  let details = target.querySelector("details") ?? target.closest("details");
  for (; details; details = details.parentElement?.closest("details") ?? null) details.open = true;
  target.scrollIntoView({ block: "center" });
}
addEventListener("hashchange", reveal);

/**
 * Changes only what differs, so that focus, selection and what is unfolded all stay.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName)) return old.replaceWith(fresh);
  if (old.id === "filters" && old.contains(document.activeElement)) return;
  if (old.hasAttribute("data-source") && old.getAttribute("data-source") === fresh.getAttribute("data-source")) return;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const ids = new Set(Array.from(fresh.children, idOf));
  for (const child of Array.from(old.children)) if (child.id && !ids.has(child.id)) child.remove();
  let next = old.firstChild;
  for (const child of Array.from(fresh.childNodes)) {
    const match = idOf(child) ? byId(idOf(child)) : idOf(next) ? null : next;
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

/** @param {Node | null} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/** @param {ChildNode} node */
function discard(node) {
  const after = node.nextSibling;
  node.remove();
  return after;
}

/** @param {HTMLElement} main */
async function redraw(main) {
  const page = await fetchPage(location.href);
  const isFollowing = byId("about") && scrollY > 0 && scrollY + innerHeight > root.scrollHeight - 48;
  morph(main, page.querySelector("main") ?? main);
  document.title = page.title;
  fillCalls();
  if (isFollowing) scrollTo(0, root.scrollHeight);
}

/** @param {HTMLElement} main */
async function follow(main) {
  while (main.dataset.head) {
    // A browser opens few connections to one host, so a hidden tab gives its own up.
    while (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    const hiding = new AbortController();
    addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
    try {
      await fetch(`/live?after=${main.dataset.head}`, { signal: hiding.signal });
      const started = performance.now();
      await redraw(main);
      sayLive(true);
      // However busy the agents are, drawing takes at most half of the time.
      await pause(performance.now() - started);
    } catch {
      sayLive(hiding.signal.aborted);
      await pause(hiding.signal.aborted ? 0 : 2000);
    }
    hiding.abort();
  }
}

addEventListener("DOMContentLoaded", () => {
  reveal();
  document.querySelectorAll("main").forEach(follow);
});
