"use strict";

// The server escapes everything in the fragments that are put into the page here.
async function replace(target, address, options) {
  const response = await fetch(address, options);
  if (response.ok) target.innerHTML = await response.text();
}

const picker = document.querySelector("[data-submit]");
if (picker) {
  const zone = picker.closest("label");
  picker.addEventListener("change", () => picker.form.requestSubmit());
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    picker.files = event.dataTransfer.files;
    picker.form.requestSubmit();
  });
}

async function followBuild() {
  const building = document.querySelector("[data-poll]");
  if (!building) return;
  await new Promise((resolve) => setTimeout(resolve, 500));
  await replace(building.parentElement, building.dataset.poll);
  await followBuild();
}
followBuild();

// A part that takes long to make is asked for once the page is there.
for (const part of document.querySelectorAll("[data-load]")) replace(part, part.dataset.load).catch(() => {});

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
