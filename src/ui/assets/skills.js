// The Skills page and a skill's own page: dropping files, searching, and following a build.
"use strict";

{
  const POLL_EVERY_MS = 500;
  // The server leaves these out too, but they can be far larger than the skill.
  const NOT_UPLOADED = [".git", "__pycache__"];
  const isUploaded = (path) => !path.split("/").some((part) => NOT_UPLOADED.includes(part));

  // A form sends only a file's name, so the name has to hold the path.
  const named = (file, path) => new File([file], path);

  const put = (input, files) => {
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    input.files = transfer.files;
  };

  const filesBelow = async (entry, path) => {
    if (!isUploaded(path)) return [];
    if (entry.isFile) return [named(await new Promise((resolve, reject) => entry.file(resolve, reject)), path)];
    const reader = entry.createReader();
    const files = [];
    // A folder's entries come in batches, of which the last is empty.
    for (;;) {
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (batch.length === 0) return files;
      for (const child of batch) files.push(...(await filesBelow(child, `${path}/${child.name}`)));
    }
  };

  const acceptUploads = (filePicker, folderPicker) => {
    const form = filePicker.form;
    const zone = filePicker.closest("label");
    const problem = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });

    const send = (looseFiles, filesInFolders) => {
      problem.remove();
      put(filePicker, looseFiles);
      put(folderPicker, filesInFolders);
      form.requestSubmit();
    };

    // Otherwise choosing the same file again, after an error, would count as no change.
    for (const picker of [filePicker, folderPicker]) picker.addEventListener("click", () => (picker.value = ""));
    filePicker.addEventListener("change", () => send([...filePicker.files], []));
    folderPicker.addEventListener("change", () => {
      const chosen = [...folderPicker.files].filter((file) => isUploaded(file.webkitRelativePath));
      send([], chosen.map((file) => named(file, file.webkitRelativePath)));
    });

    const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
    document.addEventListener("dragover", (event) => {
      if (!holdsFiles(event)) return;
      event.preventDefault();
      zone.classList.add("over");
    });
    document.addEventListener("dragleave", () => zone.classList.remove("over"));
    document.addEventListener("drop", async (event) => {
      if (!holdsFiles(event)) return;
      event.preventDefault();
      zone.classList.remove("over");
      // The items can be read only until the first await.
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
      const looseFiles = dropped.filter(({ entry }) => !entry?.isDirectory).map(({ file }) => file);
      const folders = dropped.filter(({ entry }) => entry?.isDirectory).map(({ entry }) => entry);
      try {
        if (new Set(folders.map((folder) => folder.name)).size < folders.length) {
          throw new Error("Two of the folders have the same name, so drop them one at a time.");
        }
        const inFolders = await Promise.all(folders.map((folder) => filesBelow(folder, folder.name)));
        send(looseFiles, inFolders.flat());
      } catch (error) {
        problem.textContent = `Nothing was added. ${error.message}`;
        form.append(problem);
      }
    });
  };

  const filterSkills = (search, standing) => {
    const apply = () => {
      const words = search.value.toLowerCase().split(/\s+/);
      const matches = ({ dataset }) =>
        ["", dataset.standing].includes(standing.value) &&
        words.every((word) => dataset.words.toLowerCase().includes(word));
      const sections = [...document.querySelectorAll("[data-skills]")];
      for (const section of sections) {
        const rows = [...section.querySelectorAll("li")];
        for (const row of rows) row.hidden = !matches(row);
        const shown = rows.filter((row) => !row.hidden).length;
        section.querySelector(".count").textContent = shown;
        section.hidden = shown === 0;
      }
      document.getElementById("no-match").hidden = sections.some((section) => !section.hidden);
    };
    search.addEventListener("input", apply);
    standing.addEventListener("input", apply);
    // After Back, the browser fills both in again.
    addEventListener("pageshow", apply);
  };

  // Returns whether it could. The server escapes everything in these fragments.
  const fill = async (part, address) => {
    const response = await fetch(address).catch(() => null);
    if (response?.ok) part.innerHTML = await response.text();
    return response?.ok;
  };

  const followBuilds = async () => {
    for (let building; (building = document.querySelector("[data-poll]")); ) {
      await new Promise((resolve) => setTimeout(resolve, POLL_EVERY_MS));
      if (!(await fill(building.parentElement, building.dataset.poll))) return;
      // The answer brings the other parts of the page that depend on the build.
      for (const part of document.querySelectorAll("template[data-into]")) {
        document.getElementById(part.dataset.into)?.replaceChildren(part.content);
        part.remove();
      }
    }
  };

  const find = (id) => document.getElementById(id);
  if (find("skill-files")) acceptUploads(find("skill-files"), find("skill-folder"));
  if (find("skill-search")) filterSkills(find("skill-search"), find("standing"));
  followBuilds();
  // A part that takes long to make is asked for once the page is there.
  for (const part of document.querySelectorAll("[data-load]")) fill(part, part.dataset.load);

  document.querySelector("[data-tick-new]")?.addEventListener("click", () => {
    for (const box of document.querySelectorAll("[data-new]")) box.checked = true;
  });
}
