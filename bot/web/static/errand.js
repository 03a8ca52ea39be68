// Every page works without this file. It keeps open pages up to date, and adds comforts.

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// morph makes a node like another, and leaves alone what is alike, so that focus, selection,
// scroll, open details and typed text all stay.
function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  // A button that does something else is another one: a key press must not land on it.
  const key = (n) => [n.nodeName, ...["id", "action", "formaction"].map((name) => n.getAttribute?.(name))].join();
  const spare = Map.groupBy(node.childNodes, key);
  const pairs = [...wanted.childNodes].map((child) => [spare.get(key(child))?.shift(), child]);
  for (const unused of [...spare.values()].flat()) unused.remove();
  let place = node.firstChild;
  for (const [old, child] of pairs) {
    if (old) morph(old, child);
    if (old && old === place) place = place.nextSibling;
    else node.insertBefore(old ?? child, place);
  }
}

// A page with a data-live part asks for itself again while it is in view: soon after a change or
// while something is data-busy, and less often as nothing happens.
const live = { timer: 0, pause: 1000, tag: "", round: 0 };

async function refresh() {
  clearTimeout(live.timer);
  if (document.hidden || "posted" in document.body.dataset || !document.querySelector("main [data-live]")) return;
  const round = ++live.round;
  const response = await fetch(location.href, { headers: { "Errand-Refresh": "1", "If-None-Match": live.tag } }).catch(() => null);
  const html = response?.status === 200 && await response.text().catch(() => "");
  if (round !== live.round) return;
  if (response?.status >= 400 && response.status < 500) return location.reload();
  document.getElementById("offline").hidden = Boolean(html) || response?.status === 304;
  live.pause = Math.min(live.pause * 1.5, 5000);
  if (html) {
    [live.tag, live.pause] = [response.headers.get("ETag"), 1000];
    update(parse(html));
  }
  live.timer = setTimeout(refresh, document.querySelector("[data-busy]") ? 400 : live.pause);
}

function update(page) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const wanted = page.getElementById(part.id);
    if (wanted) morph(part, wanted);
  }
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

document.addEventListener("visibilitychange", refresh);
live.timer = setTimeout(refresh, 400);

// afterTyping calls act once a form has been left alone for a moment.
function afterTyping(form, act) {
  let timer;
  form?.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => act(new URLSearchParams(new FormData(form))), 150);
  });
}

afterTyping(document.querySelector("[data-instant]"), (fields) => {
  const query = new URLSearchParams([...fields].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
});

const previewed = document.querySelector("[data-preview]");
let previewRound = 0;
afterTyping(previewed, async (body) => {
  const round = ++previewRound;
  const response = await fetch(previewed.dataset.preview, { method: "POST", body, redirect: "error" }).catch(() => null);
  const html = response?.ok ? await response.text() : "";
  if (round === previewRound) document.getElementById("preview").replaceChildren(...parse(html).body.childNodes);
});

// The browser knows the zones, and which one the person is in.
for (const input of document.querySelectorAll("input[name=timezone]:not([list])")) {
  const zones = Object.assign(document.createElement("datalist"), { id: "zones" });
  zones.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
  input.after(zones);
  input.setAttribute("list", zones.id);
  if (!input.form.elements.job?.value) input.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches("[data-enter-sends]")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code);
  if (!navigator.clipboard) return; // a page without HTTPS has none, and the selection must do
  await navigator.clipboard.writeText(code.textContent);
  target.textContent = "Copied";
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
