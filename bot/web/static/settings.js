// The server never sends a secret back. So a form marked data-in-place is posted from here, and the
// answer's form takes its place with the typed secrets kept: after a test, Save needs no second paste.

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, button));
  const label = button.textContent;
  [form.ariaBusy, button.textContent] = ["true", button.dataset.working ?? label];
  const response = await fetch(location.pathname, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") return location.assign(form.dataset.saved);
  const page = new DOMParser().parseFromString(await response?.text() ?? "", "text/html");
  const answer = page.getElementById(form.id);
  if (!answer) {
    [form.ariaBusy, button.textContent] = [null, label];
    if (response) return location.assign(location.pathname);
    document.getElementById("offline").hidden = false;
    return;
  }
  for (const secret of form.querySelectorAll("[type=password]")) answer.elements[secret.name].value = secret.value;
  if (form.querySelector("details[open]")) answer.querySelector("details").open = true;
  for (const field of answer.querySelectorAll("[autofocus]")) field.autofocus = false;
  document.getElementById("flash")?.remove();
  form.replaceWith(answer);
  (answer.querySelector("[aria-invalid]") ?? answer.elements[button.name] ?? answer.querySelector("button"))?.focus();
});

// In the guide, the browser's zone is the likeliest answer.
const zone = location.pathname === "/setup/zone" && document.getElementById("f-ERRAND_TIMEZONE");
if (zone && !zone.disabled) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
