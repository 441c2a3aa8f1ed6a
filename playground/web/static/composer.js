// The box for typing a message, with attachments and completion of mentions and commands.
import { fill, h, icon, iconButton } from "./dom.js";
import { call, send, state, toast } from "./store.js";

export class Composer {
  #drafts = new Map();
  #key = "";
  #target = {};
  #files = [];
  #options = [];
  #chosen = 0;
  #sending = Promise.resolve();

  constructor(pane) {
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
    pane.append(h("div.composer", {}, this.list, this.chips, row, picker));
    pane.ondrop = (event) => {
      if (event.dataTransfer.files.length) event.preventDefault();
      this.#attach(event.dataTransfer.files);
    };
    pane.ondragover = (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault());
  }

  /** Each person keeps a draft in each conversation. */
  aim(target, label) {
    this.field.placeholder = this.field.ariaLabel = label;
    const key = JSON.stringify([state.workspace.user, target]);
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
    this.#files = [...this.#files, ...files];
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
    const upload = async (file) => (await call(`/api/upload?name=${encodeURIComponent(file.name)}`, file)).id;
    this.#sending = this.#sending
      .then(async () => send(text, { ...target, files: await Promise.all(files.map(upload)) }))
      .catch((error) => {
        toast(error.message);
        if (key !== this.#key) this.#drafts.set(key, [text, files]);
        else this.#hold([text, this.field.value].filter(Boolean).join("\n"), [...files, ...this.#files]);
      });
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
