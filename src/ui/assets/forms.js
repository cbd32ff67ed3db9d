// Sends the console's forms, so that a failure leaves the page with all that was entered, and a reload repeats nothing.
// The server escapes everything in the fragments that are put into the page here.
"use strict";

const STOPPED =
  "The console does not answer, so this may not have been done. If it was stopped, start it again and use its new " +
  "address. Copy what you have typed here before you leave this page.";

function alertOf(words) {
  const alert = Object.assign(document.createElement("p"), { className: "notice bad", textContent: words });
  alert.role = "alert";
  return alert.outerHTML;
}

// Gives the fragment that the server answered with, and for an act that is done the address to go on to.
async function post(address, fields, signal) {
  try {
    const response = await fetch(address, { method: "POST", body: fields, signal });
    // Anything else is a console that was started again on the same port.
    if (response.ok || response.status === 422) {
      return { fragment: await response.text(), next: response.headers.get("Location") };
    }
  } catch (error) {
    if (signal?.aborted) throw error;
  }
  return { fragment: alertOf(STOPPED) };
}

function showAnswer(form, fragment) {
  const answer = Object.assign(document.createElement("div"), { className: "answer", innerHTML: fragment });
  // A form that is one button in a row has no room for a message.
  if (form.closest(".actions")) form.closest(".actions").parentElement.after(answer);
  else form.append(answer);
  // A failure may ask for a field that is folded away.
  for (const field of form.querySelectorAll("details [name]")) {
    if (answer.textContent.includes(field.name.replace(/^p\./, ""))) field.closest("details").open = true;
  }
  answer.firstElementChild?.scrollIntoView({ block: "center" });
}

// The storage is this tab's own, so no other tab shows the messages.
function goOn(address, messages) {
  sessionStorage.setItem("told", messages);
  const { pathname, search, hash } = new URL(address, location);
  location.assign(address);
  // Going to a part of the same page would only scroll.
  if (hash && pathname + search === location.pathname + location.search) location.reload();
}

document.getElementById("told").insertAdjacentHTML("afterbegin", sessionStorage.getItem("told") ?? "");
sessionStorage.removeItem("told");

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const address = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = new FormData(form, event.submitter);
  document.querySelectorAll(".answer, #told > *").forEach((earlier) => earlier.remove());
  const { fragment, next } = await post(address, fields);
  // The editor keeps the page while it holds text that is not saved.
  if (next && form.dispatchEvent(new CustomEvent("done", { bubbles: true, cancelable: true, detail: fields }))) {
    goOn(next, fragment);
  } else {
    form.ariaBusy = null;
    showAnswer(form, fragment);
  }
});

document.addEventListener("click", (event) => {
  // The second click of a double click can land on the next page, where Disable has become Enable.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  if (event.target.closest("[data-reload]")) location.reload();
});

// A page that the browser kept for Back would show what is no longer so.
addEventListener("pageshow", (event) => event.persisted && location.reload());
