// The bot's dialogs and its Home tab.
import { drawBlocks, valuesIn } from "./blocks.js";
import { $, h, redraw } from "./dom.js";
import { dialogForm, focusFirst, openDialog } from "./popups.js";
import { act, attempt } from "./store.js";

let dialog = null;

export function drawModal(view) {
  if (!view) {
    dialog?.close();
    dialog = null;
    return;
  }
  if (!dialog?.open) dialog = openDialog();
  const before = dialog.firstChild;
  redraw(dialog, [view.id, view.hash], () =>
    dialogForm(dialog, {
      title: view.title.text,
      body: drawBlocks(view.blocks, { view: "modal" }),
      close: view.close?.text,
      submit: view.submit?.text,
      onsubmit: (form) => attempt({ type: "submit", values: valuesIn(form) }),
      oncancel: () => act({ type: "cancel" }),
    }),
  );
  if (dialog.firstChild !== before) focusFirst(dialog);
  for (const input of dialog.querySelectorAll("[data-input]")) {
    $(".error", input).textContent = view.errors[input.dataset.input] ?? "";
  }
}

export function drawHome(view) {
  redraw($("#home-view"), view, () =>
    view ? drawBlocks(view.blocks, { view: "home" }) : h("p.note", {}, "Waiting for the bot to fill this tab…"),
  );
}
