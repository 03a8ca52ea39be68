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
  // A form or a link that leads elsewhere is another one: a key press must not land on it.
  const key = (n) => `${n.nodeName} ${n.getAttribute?.("id") ?? n.getAttribute?.("action") ?? ""}`;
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
  const log = document.querySelector("[data-follow]");
  const following = log && log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  for (const part of document.querySelectorAll("[data-live]")) {
    const wanted = page.getElementById(part.id);
    if (wanted) morph(part, wanted);
  }
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (following) log.scrollTop = log.scrollHeight;
}

document.addEventListener("visibilitychange", refresh);
live.timer = setTimeout(refresh, 400);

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
