// Draws Block Kit. `surface` says where the blocks are: {channel, ts} or {view}, with this person's `vote` there.
import { drawChart, drawTable } from "./charts.js";
import { h, iconButton } from "./dom.js";
import { ask, openMenu } from "./popups.js";
import { act } from "./store.js";
import { text } from "./text.js";

const readers = new WeakMap();
let serial = 0;

export const drawBlocks = (blocks, surface) =>
  blocks.map((block, index) => drawBlock({ block_id: `auto${index}`, ...block }, surface));

/** What the inputs inside an element hold, by block id and action id. */
export function valuesIn(container) {
  const values = {};
  for (const control of container.querySelectorAll("[data-action]")) {
    (values[control.dataset.block] ??= {})[control.dataset.action] = readers.get(control)();
  }
  return values;
}

function drawBlock(block, surface) {
  const element = (each) => drawElement(each, block, surface);
  switch (block.type) {
    case "markdown":
      return h("div.markdown", {}, text(block));
    case "mrkdwn":
      return h("div.text", {}, text(block));
    case "header":
      return h("h3", {}, text(block.text));
    case "divider":
      return h("hr");
    case "section": {
      const fields = block.fields && h("div.fields", {}, block.fields.map((field) => h("div", {}, text(field))));
      return h("div.section", {}, h("div.text", {}, text(block.text), fields), block.accessory && element(block.accessory));
    }
    case "context":
      return h("div.context", {}, block.elements.map((each) => h("span.text", {}, text(each) ?? each.alt_text)));
    case "actions":
    case "context_actions":
      return h("div.actions", {}, block.elements.map(element));
    case "data_visualization":
      return drawChart(block);
    case "table":
      return drawTable(block);
    case "input":
      return h(
        "div.input",
        { "data-input": block.block_id },
        h("div.label", {}, text(block.label), block.optional && h("small", {}, " (optional)")),
        element(block.element),
        block.hint && h("small", {}, text(block.hint)),
        h("p.error", { role: "alert" }),
      );
    default:
      return undrawn(block);
  }
}

const undrawn = ({ type }) => h("div.context", {}, `The playground cannot draw Slack's “${type}”.`);

function drawElement(element, block, surface) {
  const use = (value) => {
    const click = () => act({ type: "click", ...surface, id: element.action_id, value });
    if (!element.confirm) return click();
    const { title, text: question, confirm, deny, style } = element.confirm;
    const body = h("div.text", {}, text(question));
    const danger = (style ?? element.style) === "danger";
    ask({ title: title.text, body, submit: confirm.text, close: deny.text, danger }, () => void click());
  };
  switch (element.type) {
    case "button": {
      const style = ["primary", "danger"].includes(element.style) ? element.style : "";
      return h(`button.button.${style}`, { type: "button", onclick: () => use(element.value) }, text(element.text));
    }
    case "feedback_buttons":
      return feedback(element, use, surface.vote);
    case "overflow": {
      const items = element.options.map((option) => ({ label: option.text.text, run: () => use(option.value) }));
      return iconButton("more", "More options", (event) => openMenu(event.currentTarget, items));
    }
  }
  if (!INPUTS[element.type]) return undrawn(element);
  const [control, read] = INPUTS[element.type](element, block.type === "input" && !block.optional);
  control.setAttribute("aria-label", block.label?.text ?? element.placeholder?.text ?? "Options");
  Object.assign(control.dataset, { block: block.block_id, action: element.action_id });
  readers.set(control, read);
  if (block.type !== "input" || block.dispatch_action) control.addEventListener("change", () => use(read()));
  return control;
}

function feedback(element, use, vote) {
  const button = (side) => iconButton(side, element[`${side}_button`].text.text, () => use(side), { "aria-pressed": `${side === vote}` });
  return h("div.feedback", {}, ["positive", "negative"].map(button));
}

// Each gives its control, and a function that reads it.
const INPUTS = {
  radio_buttons: (element, required) => choices(element, "radio", required),
  checkboxes: (element) => choices(element, "checkbox", false),
  multi_static_select: (element) => choices(element, "checkbox", false),
  static_select(element, required) {
    const option = ({ value, text }) => h("option", { value, selected: value === element.initial_option?.value }, text.text);
    const prompt = h("option", { value: "" }, element.placeholder?.text ?? "Choose");
    const select = h("select", { required }, prompt, element.options.map(option));
    return [select, () => select.value || { selected_option: null }];
  },
  plain_text_input(element, required) {
    const limits = { required, minlength: element.min_length, maxlength: element.max_length };
    const field = h(element.multiline ? "textarea" : "input", { placeholder: element.placeholder?.text, ...limits });
    field.value = element.initial_value ?? "";
    return [field, () => field.value || { value: null }];
  },
};

function choices(element, type, required) {
  const name = `choice${serial++}`;
  const initial = (element.initial_options ?? [element.initial_option]).map((option) => option?.value);
  const group = h(
    "div.choices",
    { role: type === "radio" ? "radiogroup" : "group" },
    element.options.map(({ value, text: label, description }) =>
      h(
        "label",
        {},
        h("input", { type, name, value, required, checked: initial.includes(value) }),
        h("span", {}, text(label), description && h("small", {}, text(description))),
      ),
    ),
  );
  const chosen = () => [...group.querySelectorAll(":checked")].map((input) => input.value);
  return [group, type === "radio" ? () => chosen()[0] ?? null : chosen];
}
