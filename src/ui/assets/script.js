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
