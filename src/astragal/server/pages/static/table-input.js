// Where tables are pasted, or chosen as files and then edited. Its markup is `table_input`.

import { $, $$, onActions, showFault } from "./common.js";

const MOST_BYTES = 900_000; // the server takes 1 MB, and JSON adds to it
export const UNNAMED = "Table";

const isWorkbook = (name) => /\.(xls[xm]?|ods)$/i.test(name);
const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
const suffixes = () => $("[data-suffixes]").dataset.suffixes.split(" ");
const mayHoldTables = (name) => suffixes().some((suffix) => name.toLowerCase().endsWith(suffix));
const pathOf = (file) => file.webkitRelativePath || file.name;
const depthOf = (file) => pathOf(file).split("/").length;

/** A file as the server takes it, with `text` or else `data`. Null in a wrong encoding. */
function decoded({ name, bytes, encoding }) {
  if (isWorkbook(name)) return { name, data: base64(bytes) };
  try {
    return { name, text: new TextDecoder(encoding, { fatal: true }).decode(bytes) };
  } catch {
    // The server tells whether such a file is in another encoding, or of a kind that it refuses.
    return mayHoldTables(name) ? null : { name, data: base64(bytes) };
  }
}

/** The uploads for what a chooser holds. Of a folder, only the files that may hold tables. */
async function readChosen(chooser) {
  const isWanted = (file) =>
    mayHoldTables(file.name) && !/\/(\.|~\$|node_modules\/)/.test(pathOf(file));
  const chosen = [...chooser.files].filter((file) => !chooser.webkitdirectory || isWanted(file));
  chooser.value = ""; // so that choosing the same file again, once it is mended, is a change
  if (!chosen.length) {
    throw { error: `This folder has no file that ends in ${suffixes().join(", ")}.` };
  }
  const sizes = chosen.map((file) => file.size * (isWorkbook(file.name) ? 4 / 3 : 1));
  if (sizes.reduce((sum, size) => sum + size) > MOST_BYTES) {
    throw {
      error: "This page takes about 900 kB. Choose fewer files, or use the astragal command.",
    };
  }
  chosen.sort((a, b) => depthOf(a) - depthOf(b) || pathOf(a).localeCompare(pathOf(b)));
  const read = async (file) => {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const upload = { name: pathOf(file), bytes, encoding: "utf-8" };
    return { ...upload, file: decoded(upload) };
  };
  return Promise.all(chosen.map(read));
}

export class TableInput {
  /** Each has its `name`, `bytes` and `encoding`, and the `file` that they decode to. */
  uploads = [];
  /** The answers to the server's questions. */
  choices = [];
  /** Called when what would be sent has changed. */
  onChange = () => {};
  /** Called before that, when these have become other tables altogether. */
  onReplace = () => {};
  #form;
  #pasted;
  #forPasting;

  constructor(form) {
    const { text, shown, encoding } = form.elements;
    this.#form = form;
    this.#pasted = text.value;
    this.#forPasting = { label: text.labels[0].textContent, placeholder: text.placeholder };
    for (const chooser of $$("[type=file]", form)) {
      chooser.addEventListener("change", () => chooser.files.length && this.#choose(chooser));
    }
    const reveal = ({ dataset }) => this.#reveal(dataset);
    onActions({ clear: () => this.setUploads([]), reveal }, form);
    shown.addEventListener("change", () => this.#render());
    encoding.addEventListener("change", () => {
      this.#shown.encoding = encoding.value;
      this.#shown.file = decoded(this.#shown);
      this.#render();
      this.onChange();
    });
    text.addEventListener("beforeinput", () => {
      if (text.selectionEnd - text.selectionStart === text.value.length) this.#overwritten();
    });
    text.addEventListener("input", () => {
      if (this.#shown) this.#shown.file.text = text.value;
      else this.#pasted = text.value;
      this.#numberLines();
      this.onChange();
    });
    text.addEventListener("scroll", () => {
      $("#line-numbers").scrollTop = text.scrollTop;
    });
    this.#render();
  }

  /** The text that was pasted, which is kept aside while there are uploads. */
  get pasted() {
    return this.#pasted;
  }

  set pasted(text) {
    this.#pasted = text;
    this.#render();
  }

  /** The fault of the first upload whose encoding is wrong, if there is one. */
  get encodingFault() {
    const upload = this.uploads.find(({ file }) => !file);
    if (!upload) return null;
    const tried = $(`[value="${upload.encoding}"]`, this.#form.elements.encoding).text;
    const how = this.uploads.length > 1 ? "Pick it under File, and choose its" : "Choose another";
    return { error: `${upload.name} is not ${tried} text. ${how} encoding.` };
  }

  /** The `offers` for a fault: each answer to its question, which calls `answered`; and its line. */
  offersFor({ choices = {}, file, line }, answered) {
    const answer = (choice) => () => {
      this.choices.push(choice);
      answered();
    };
    const answers = Object.entries(choices).map(([words, choice]) => [words, answer(choice)]);
    const place = line ? { "Show the line": () => this.#reveal({ file, line }) } : {};
    return { ...Object.fromEntries(answers), ...place };
  }

  setUploads(uploads) {
    const { shown } = this.#form.elements;
    [this.uploads, this.choices] = [uploads, []];
    shown.replaceChildren(...uploads.map(({ name }) => new Option(name, name)));
    shown.value = (uploads.find(({ file }) => !file) ?? uploads[0])?.name;
    this.#render();
    this.onReplace();
    this.onChange();
  }

  get #shown() {
    return this.uploads[this.#form.elements.shown.selectedIndex];
  }

  async #choose(chooser) {
    const box = $(".fault", this.#form);
    try {
      this.setUploads(await readChosen(chooser));
    } catch (fault) {
      showFault(box, fault);
      box.scrollIntoView({ block: "nearest" });
    }
  }

  /** A lone file's suffix told its form, so it does not outlast the file's text. */
  #overwritten() {
    this.onReplace();
    if (this.uploads.length !== 1) return;
    if (this.#pasted.trim()) this.#shown.file.name = UNNAMED;
    else {
      this.#pasted = this.#form.elements.text.value; // which the edit is about to replace
      this.setUploads([]);
    }
  }

  #render() {
    const { text, encoding } = this.#form.elements;
    const { file } = this.#shown ?? { file: { text: this.#pasted } };
    const kept = this.#pasted.trim() ? " Clear brings back what you pasted." : "";
    const isBook = isWorkbook(file?.name ?? "");
    const forUpload = {
      label: `Paste or edit here. Your file is not changed.${kept}`,
      placeholder: isBook ? "A workbook cannot be edited here." : "",
    };
    const { label, placeholder } = this.#shown ? forUpload : this.#forPasting;
    if (text.value !== (file?.text ?? "")) text.value = file?.text ?? ""; // it moves the caret
    Object.assign(text, { placeholder, readOnly: file?.text === undefined });
    Object.assign(encoding, { value: this.#shown?.encoding, disabled: isBook });
    text.labels[0].textContent = label;
    $("#uploads").hidden = $("[data-action=clear]").hidden = !this.#shown;
    this.#numberLines();
  }

  /** code-editor.js makes an element for each line, which is too slow for a long file. */
  #numberLines() {
    const { value, placeholder, scrollTop } = this.#form.elements.text;
    const numbers = (value || placeholder).split("\n").map((_, place) => place + 1);
    Object.assign($("#line-numbers"), { textContent: numbers.join("\n"), scrollTop });
  }

  /** Selects a line, and scrolls to it. */
  #reveal({ file, line }) {
    const { text, shown } = this.#form.elements;
    if (this.uploads.length > 1) shown.value = file;
    this.#render();
    const lines = text.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, above) => sum + above.length + 1, 0);
    text.focus();
    text.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
    text.scrollTo(0, (line - 3) * parseFloat(getComputedStyle(text).lineHeight));
  }
}
