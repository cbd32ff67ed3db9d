// Checks the text as it is typed, and never lets it be lost without a warning. It uses `post` from forms.js.
"use strict";

const PAUSE_IN_TYPING_MS = 200;

function watchEditor(editor) {
  const placeKey = `place in ${location.pathname} ${editor.form.elements.path.value}`;
  let savedText = editor.defaultValue;
  let timer, checking;

  const isUnsaved = () => editor.value !== savedText;

  async function check() {
    checking?.abort();
    checking = new AbortController();
    const { fragment } = await post(editor.dataset.check, new FormData(editor.form), checking.signal);
    document.getElementById("verdict").innerHTML = fragment;
  }

  editor.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => check().catch(() => {}), PAUSE_IN_TYPING_MS);
    for (const part of document.querySelectorAll("[data-needs-saved-text]")) part.disabled = isUnsaved();
  });

  // A save ends by loading the page again, so nothing may be typed meanwhile.
  new MutationObserver(() => (editor.readOnly = Boolean(editor.form.ariaBusy))).observe(editor.form, {
    attributeFilter: ["aria-busy"],
  });

  document.addEventListener("done", (event) => {
    if (event.target === editor.form) savedText = event.detail.get("text");
    if (!isUnsaved()) {
      sessionStorage.setItem(placeKey, JSON.stringify([editor.selectionStart, editor.scrollTop]));
      return;
    }
    event.preventDefault();
  });

  addEventListener("beforeunload", (event) => {
    if (isUnsaved()) event.preventDefault();
  });

  const place = JSON.parse(sessionStorage.getItem(placeKey));
  sessionStorage.removeItem(placeKey);
  if (place) {
    editor.setSelectionRange(place[0], place[0]);
    editor.focus({ preventScroll: true });
    editor.scrollTop = place[1];
  }
}

document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest" });
document.querySelectorAll("[data-check]").forEach(watchEditor);
