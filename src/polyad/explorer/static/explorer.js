// Progressive enhancement: every page works without this file.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}

// Results are hidden while the column form differs from the one that produced them.
const columnForm = document.querySelector("#columns");
if (columnForm) {
  const serializeForm = () => new URLSearchParams(new FormData(columnForm)).toString();
  const initialValue = serializeForm();
  columnForm.addEventListener("change", () => {
    document.querySelector("#stale-notice").hidden = serializeForm() === initialValue;
  });
}

// The server cannot restore a paste that exceeds the limit, so it is rejected before it is sent.
for (const textarea of document.querySelectorAll("[data-max-megabytes] textarea")) {
  const { maxMegabytes } = textarea.form.dataset;
  textarea.addEventListener("input", () => {
    const isTooLarge = new Blob([textarea.value.replaceAll("\n", "\r\n")]).size > maxMegabytes * 1e6 - 1e3;
    textarea.setCustomValidity(isTooLarge ? `The text is too long: the limit is ${maxMegabytes} MB.` : "");
  });
}

// A file can be dropped anywhere on a page with an upload form.
const input = document.querySelector(".dropzone input");
if (input) {
  const form = input.form;
  const validateUploadSize = () => {
    const files = [...form.querySelectorAll("[type=file]")].flatMap((field) => [...field.files]);
    const isTooLarge = files.reduce((sum, file) => sum + file.size, 0) > form.dataset.maxMegabytes * 1e6;
    input.setCustomValidity(isTooLarge ? `The upload is too large: the limit is ${form.dataset.maxMegabytes} MB.` : "");
    input.reportValidity();
  };
  input.addEventListener("change", validateUploadSize);
  addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    const isForAnotherInput = event.target.type === "file" && event.target !== input;
    if (!event.dataTransfer.files.length || isForAnotherInput) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    if (!input.multiple && input.files.length > 1) {
      input.setCustomValidity("Drop one file at a time.");
      input.reportValidity();
      return;
    }
    validateUploadSize();
    if ("submitOnDrop" in form.dataset) form.requestSubmit();
  });
}

// A pending job responds with status 202. Only its progress bar is replaced, which preserves keyboard focus.
async function pollProgress(progressElement) {
  try {
    const response = await fetch(location.href);
    // A reload would discard the user's changes to the column form.
    if (document.querySelector("#stale-notice:not([hidden])")) return setTimeout(pollProgress, 1000, progressElement);
    if (response.status !== 202) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    progressElement.replaceChildren(...page.querySelector("[data-pending]").childNodes);
    setTimeout(pollProgress, 300, progressElement);
  } catch {
    progressElement.textContent = "The explorer has stopped, which cancelled this job. Start it again.";
  }
}
const progressElement = document.querySelector("[data-pending]");
if (progressElement) setTimeout(pollProgress, 100, progressElement);
