// Menus and dialogs, on the browser's own popover and dialog elements.
import { $, h, iconButton } from "./dom.js";

/** Items are {label, note, danger, run}. Null draws a line. */
export function openMenu(anchor, items) {
  const home = anchor.closest(".message");
  const close = () => {
    menu.remove();
    home?.classList.remove("active");
  };
  const leave = () => {
    (anchor.isConnected ? anchor : home && $(".tools button:last-child", home))?.focus();
    menu.hidePopover();
  };
  const entry = ({ label, note, danger, run }) =>
    h(
      `button.${danger ? "danger" : ""}`,
      { role: "menuitem", tabindex: -1, onclick: () => (leave(), run()) },
      label,
      note && h("small", { "aria-hidden": "true" }, note),
    );
  const onkeydown = (event) => {
    const entries = [...menu.querySelectorAll("button")];
    const at = entries.indexOf(document.activeElement);
    const next = { ArrowDown: (at + 1) % entries.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) entries.at(next).focus();
    else if (event.key === "Escape" || event.key === "Tab") leave();
    else return;
    event.preventDefault();
  };
  const menu = h(
    "div.menu",
    { role: "menu", popover: "auto", onkeydown, ontoggle: (event) => event.newState === "closed" && close() },
    items.map((item) => (item ? entry(item) : h("hr"))),
  );
  const { top, bottom, right } = anchor.getBoundingClientRect();
  document.body.append(menu);
  home?.classList.add("active");
  menu.showPopover();
  const fitsBelow = bottom + menu.offsetHeight + 12 < innerHeight;
  menu.style.top = `${fitsBelow ? bottom + 4 : Math.max(4, top - menu.offsetHeight - 4)}px`;
  menu.style.left = `${Math.max(4, right - menu.offsetWidth)}px`;
  $("button", menu).focus();
}

export function openDialog() {
  const onclose = () => {
    dialog.remove();
    if (document.activeElement !== document.body) return;
    // What opened the dialog is gone, as after a deletion.
    [...document.querySelectorAll("main :is(textarea, #home button)")].find((control) => control.offsetParent)?.focus();
  };
  const dialog = h("dialog", { onclose });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function dialogForm(dialog, { title, body, close = "Cancel", submit, danger, onsubmit, oncancel }) {
  dialog.setAttribute("aria-label", title);
  dialog.oncancel = (event) => (event.preventDefault(), oncancel());
  const submitted = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await onsubmit(form);
    } catch (error) {
      $(".problem", form).textContent = error.message;
    }
    form.ariaBusy = "false";
  };
  const form = h(
    "form",
    { onsubmit: submitted },
    h("header", {}, h("h2", {}, title), iconButton("close", "Close dialog", oncancel)),
    h("div.blocks", {}, body),
    h(
      "footer",
      {},
      h("p.problem.error", { role: "alert" }),
      h("button.button", { type: "button", onclick: oncancel }, close),
      submit && h(`button.button.${danger ? "destroy" : "primary"}`, { type: "submit" }, submit),
    ),
  );
  return form;
}

export function focusFirst(dialog) {
  const first = ["input:checked", "input, textarea, select", "footer button"];
  first.map((selector) => $(selector, dialog)).find(Boolean).focus();
}

/** A dialog of the page's own. It closes once `run` has succeeded. */
export function ask(options, run) {
  const dialog = openDialog();
  const onsubmit = async (form) => {
    await run(form);
    dialog.close();
  };
  dialog.append(dialogForm(dialog, { ...options, onsubmit, oncancel: () => dialog.close() }));
  focusFirst(dialog);
  return dialog;
}
