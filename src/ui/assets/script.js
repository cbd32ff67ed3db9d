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
