"use strict";

// The server escapes everything in the fragments that are put into the page here.
async function replace(target, address, options) {
  const response = await fetch(address, options);
  if (response.ok) target.innerHTML = await response.text();
}

async function followBuild() {
  const building = document.querySelector("[data-poll]");
  if (!building) return;
  await new Promise((resolve) => setTimeout(resolve, 500));
  await replace(building.parentElement, building.dataset.poll);
  await followBuild();
}
followBuild();

const editor = document.querySelector("[data-check]");
if (editor) {
  let timer, inFlight, isSaving;
  editor.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      inFlight?.abort();
      inFlight = new AbortController();
      const options = { method: "POST", body: new FormData(editor.form), signal: inFlight.signal };
      replace(document.getElementById("verdict"), editor.dataset.check, options).catch(() => {});
    }, 200);
  });
  editor.form.addEventListener("submit", () => (isSaving = true));
  addEventListener("beforeunload", (event) => {
    if (!isSaving && editor.value !== editor.defaultValue) event.preventDefault();
  });
}

// A second click would run a script twice.
document.addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));
