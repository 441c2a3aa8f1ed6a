// The box for typing a message, with attachments and completion of mentions and commands.
import { fill, h, icon, iconButton, size } from "./dom.js";
import { keep } from "./kept.js";
import { call, send, state, toast } from "./store.js";

export class Composer {
  #drafts;
  #key = "";
  #target = {};
  #files = [];
  #options = [];
  #chosen = 0;
  #sending = Promise.resolve();

  constructor(pane) {
    this.#drafts = new Map(keep(`${pane.id}-drafts`, () => this.#typed()));
    this.uploads = h("div.uploads");
    this.list = h("ul.completions", { id: `${pane.id}-completions`, role: "listbox", hidden: true });
    this.chips = h("div.chips");
    this.field = h("textarea", {
      rows: 1,
      "aria-autocomplete": "list",
      "aria-controls": this.list.id,
      oninput: () => this.#complete(),
      onkeydown: (event) => this.#press(event),
      onblur: () => this.#offer([]),
      onpaste: (event) => event.clipboardData.types.includes("text/plain") || this.#attach(event.clipboardData.files),
    });
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.onchange = () => {
      this.#attach(picker.files);
      picker.value = "";
    };
    const submit = iconButton("send", "Send", () => this.#send());
    submit.classList.add("send");
    const row = h("div.row", {}, this.field, iconButton("attach", "Attach a file", () => picker.click()), submit);
    pane.append(h("div.composer", {}, this.list, this.uploads, this.chips, row, picker));
    pane.ondrop = (event) => {
      if (event.dataTransfer.files.length) event.preventDefault();
      this.#attach(event.dataTransfer.files);
    };
    pane.ondragover = (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault());
  }

  /** Takes the focus, unless that would raise a keyboard over half of the screen. */
  invite() {
    if (!matchMedia("(pointer: coarse)").matches) this.field.focus();
  }

  get hasFocus() {
    return document.activeElement === this.field;
  }

  /** The next key would go on with a draft here. */
  get isInUse() {
    return this.hasFocus && Boolean(this.field.value || this.#files.length);
  }

  /** The drafts without their files, which cannot be stored. */
  #typed() {
    const all = new Map(this.#drafts).set(this.#key, [this.field.value]);
    return [...all].filter(([, [text]]) => text).map(([key, [text]]) => [key, [text, []]]);
  }

  /** Each person keeps a draft in each conversation. */
  aim(target, label) {
    this.field.placeholder = this.field.ariaLabel = label;
    const key = JSON.stringify([state.user, target]);
    if (key === this.#key) return;
    this.#drafts.set(this.#key, [this.field.value, this.#files]);
    [this.#key, this.#target] = [key, target];
    this.#hold(...(this.#drafts.get(key) ?? ["", []]));
  }

  #hold(text, files) {
    this.field.value = text;
    this.#files = [];
    this.#attach(files);
    this.#offer([]);
  }

  #attach(files) {
    const { maxUpload } = state.workspace;
    for (const file of files) {
      if (file.size <= maxUpload) this.#files = [...this.#files, file];
      else toast(`${file.name} has ${size(file.size)}. The playground takes files of up to ${size(maxUpload)}.`);
    }
    const drop = (file) => {
      this.#hold(this.field.value, this.#files.filter((other) => other !== file));
      this.field.focus();
    };
    const chip = (file) => h("span.chip", {}, icon("file"), file.name, iconButton("close", `Remove ${file.name}`, () => drop(file)));
    fill(this.chips, this.#files.map(chip));
  }

  #send() {
    const [text, files, target, key] = [this.field.value, this.#files, this.#target, this.#key];
    if (!text.trim() && !files.length) return;
    this.#hold("", []);
    this.field.focus();
    const uploaded = Promise.all(files.map((file) => this.#upload(file)));
    // Its turn comes after the message before it, however long that one's files take.
    const ready = Promise.all([uploaded, this.#sending]).then(([ids]) => ids);
    const sent = send(text, { ...target, files: ready }).catch((error) => {
      toast(error.message);
      const [newer, newerFiles] = key === this.#key ? [this.field.value, this.#files] : (this.#drafts.get(key) ?? ["", []]);
      const draft = [[text, newer].filter(Boolean).join("\n"), [...files, ...newerFiles]];
      if (key === this.#key) this.#hold(...draft);
      else this.#drafts.set(key, draft);
    });
    this.#sending = Promise.all([this.#sending, sent]);
  }

  async #upload(file) {
    const bar = h("progress", { max: file.size || 1, value: 0, "aria-label": `Uploading ${file.name}` });
    const row = h("div", {}, h("span", {}, `Uploading ${file.name}`), bar, h("small", {}, size(file.size)));
    this.uploads.append(row);
    try {
      return (await call(`/api/upload?name=${encodeURIComponent(file.name)}`, file, (sent) => (bar.value = sent))).id;
    } finally {
      row.remove();
    }
  }

  #press(event) {
    if (event.isComposing) return;
    const options = this.#options;
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (options.length && step !== undefined) this.#offer(options, (this.#chosen + step) % options.length);
    else if (options.length && ["Enter", "Tab"].includes(event.key)) this.#accept(options[this.#chosen]);
    else if (options.length && event.key === "Escape") this.#offer([]);
    else if (event.key === "Enter" && !event.shiftKey) this.#send();
    else return;
    event.preventDefault();
  }

  #word() {
    return this.field.value.slice(0, this.field.selectionStart).match(/(?<!\w)@\w*$|^\/[\w-]*$/)?.[0] ?? "";
  }

  #complete() {
    const { people, commands } = state.workspace;
    const word = this.#word().toLowerCase();
    const all = [
      ...people.map(({ name, bot, admin }) => ({ word: `@${name}`, note: bot ? "App" : admin ? "Admin" : "Member" })),
      ...commands.map(({ command, usage_hint }) => ({ word: command, note: usage_hint })),
    ];
    const continues = (option) => word && option.word.toLowerCase().startsWith(word) && option.word.length > word.length;
    this.#offer(all.filter(continues));
  }

  #offer(options, chosen = 0) {
    [this.#options, this.#chosen] = [options, chosen];
    const row = (option, index) => {
      const onmousedown = (event) => (event.preventDefault(), this.#accept(option));
      const attributes = { id: `${this.list.id}-${index}`, role: "option", "aria-selected": `${index === chosen}` };
      return h("li", { ...attributes, onmousedown }, h("strong", {}, option.word), h("small", {}, option.note));
    };
    fill(this.list, options.map(row)).hidden = !options.length;
    this.field.setAttribute("aria-activedescendant", this.list.children[chosen]?.id ?? "");
  }

  #accept({ word }) {
    const end = this.field.selectionStart;
    this.field.setRangeText(`${word} `, end - this.#word().length, end, "end");
    this.#offer([]);
  }
}
