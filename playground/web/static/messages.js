// A list of messages, and what can be done with each.
import { drawBlocks } from "./blocks.js";
import { $, clock, count, h, icon, iconButton, redraw, size } from "./dom.js";
import { ask, openMenu } from "./popups.js";
import { act, attempt, go, personOf, state, toast } from "./store.js";
import { scroll, showEnd, showRow } from "./scrolling.js";
import { link } from "./text.js";

export function avatar({ id, name, bot }) {
  if (bot) return h("img.avatar", { src: "icon.svg", alt: "" });
  return h("span.avatar", { "data-user": id, "aria-hidden": "true" }, name[0]);
}

/** Keeps each message's element, so that streaming disturbs no selection, focus or scrolling. */
export function drawMessages(list, messages, empty) {
  const hadFocus = list.contains(document.activeElement);
  const rows = new Map([...list.children].map((row) => [row.dataset.ts, row]));
  let news = null;
  const wanted = messages.map((message) => {
    const row = rows.get(message.ts) ?? h("article.message", { "data-ts": message.ts });
    row.classList.toggle("private", Boolean(message.private));
    if (redraw(row, message, () => drawMessage(message)) && message.private) news = row;
    return row;
  });
  if (!wanted.length) wanted.push(h("p.empty", {}, empty));
  const isOther = !wanted.some((row) => row.isConnected);
  const hasGrown = messages.some(({ ts, user }) => user === state.user && !rows.has(ts));
  for (const row of rows.values()) if (!wanted.includes(row)) row.remove();
  wanted.forEach((row, index) => list.children[index] === row || list.insertBefore(row, list.children[index]));
  // A private message is news also when it changes, as when a receipt takes the place of a preview.
  if (news && (!isOther || news === wanted.at(-1))) showRow(list, news);
  else if (isOther || hasGrown) showEnd(list);
  else scroll(list);
  if (hadFocus && !list.contains(document.activeElement)) $("textarea", list.parentElement).focus();
}

function drawMessage(message) {
  const author = personOf(message.user);
  const replies =
    message.replies > 0 && h("button.replies", { onclick: () => openThread(message) }, count(message.replies, "reply", "replies"));
  if (message.deleted) {
    return [h("span.avatar.gone", {}, icon("trash")), h("div.body", {}, h("p.note", {}, "This message was deleted."), replies)];
  }
  const { channel, ts } = message;
  return [
    message.private && h("p.only-you", {}, icon("eye"), "Only visible to you"),
    avatar(author),
    h(
      "div.body",
      {},
      h("header", {}, h("strong", {}, author.name), author.bot && h("span.badge", {}, "App"), h("time", {}, clock(ts))),
      message.tasks.map(drawTask),
      h(`div.blocks.${message.streaming ? "streaming" : ""}`, {}, drawBlocks(message.blocks, { channel, ts, vote: message.vote })),
      message.edited && h("small", {}, "(edited)"),
      message.stopped && h("small", {}, "(stopped)"),
      message.files.map(drawFile),
      replies,
    ),
    h("div.tools", {}, tools(message)),
  ];
}

function drawTask({ title, status, details, output, sources = [] }) {
  const mark = { complete: icon("check"), error: icon("close") }[status] ?? h("span.spinner");
  const said = { complete: "Done", error: "Failed" }[status] ?? "Running";
  const lines = [details, output, ...sources.map(({ url, text }) => link(url, [text]))];
  return h(`div.task.${status}`, {}, mark, h("span", {}, title, lines.map((line) => line && h("small", {}, line))), h("small", {}, said));
}

function drawFile(file) {
  if (file.deleted) return h("div.file", {}, icon("trash"), h("small", {}, "This file was deleted."));
  const remove = () => confirmDeletion("file", { type: "delete_file", id: file.id });
  return h(
    "div.file",
    {},
    icon("file"),
    h("a", { href: `/files/${file.id}`, download: true }, file.name),
    h("small", {}, size(file.size)),
    file.deletable && iconButton("trash", `Delete ${file.name}`, remove),
  );
}

function tools(message) {
  const { channel, ts } = message;
  if (message.private) return iconButton("close", "Dismiss", () => act({ type: "dismiss", channel, ts }));
  return [
    message.replies !== undefined && iconButton("talk", "Reply in thread", () => openThread(message)),
    iconButton("more", "More actions", (event) => openMenu(event.currentTarget, menuOf(message)), { "aria-haspopup": "menu" }),
  ];
}

function openThread(message) {
  go(message.channel, message.thread ?? message.ts);
  $("#thread textarea").focus();
}

function menuOf(message) {
  const { channel, ts } = message;
  const copy = () =>
    navigator.clipboard.writeText(message.link).then(() => toast("Link copied."), () => toast(message.link));
  return [
    ...state.workspace.shortcuts.map((shortcut) => ({
      label: shortcut.name,
      note: personOf(state.workspace.bot).name,
      run: () => act({ type: "shortcut", channel, ts, id: shortcut.callback_id }),
    })),
    null,
    { label: "Copy link", run: copy },
    message.typed !== null && { label: "Edit message", run: () => edit(message) },
    message.deletable && { label: "Delete message", danger: true, run: () => confirmDeletion("message", { type: "delete", channel, ts }) },
  ].filter((item) => item !== false);
}

function edit({ channel, ts, typed }) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  };
  const field = h("textarea", { "aria-label": "Message", rows: 4, onkeydown }, typed);
  ask({ title: "Edit message", body: field, submit: "Save" }, () => attempt({ type: "edit", channel, ts, text: field.value }));
  field.selectionStart = typed.length;
}

function confirmDeletion(what, action) {
  const body = h("p", {}, `This deletes the ${what} for everyone. Wipeboard then forgets it, and what came from it.`);
  ask({ title: `Delete ${what}`, body, submit: "Delete", danger: true }, () => attempt(action));
}
