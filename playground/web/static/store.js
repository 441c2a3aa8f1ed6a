// The workspace as the server last sent it, where the person is in it, and the calls that change it.
import { $ } from "./dom.js";

export const state = { workspace: null, place: "CGENERAL", lastChannel: "CGENERAL", thread: null, awaited: null };

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

export function change(changes = {}) {
  Object.assign(state, changes);
  if (state.workspace) for (const listener of listeners) listener(state.workspace);
}

export const personOf = (id) => state.workspace.people.find((person) => person.id === id) ?? { id, name: "Slackbot" };
export const channelOf = (id = state.place) => state.workspace.channels.find((channel) => channel.id === id);

export function go(place, thread = null) {
  const tab = { home: "home", [state.workspace.dm]: "messages" }[place];
  if (tab && place !== state.place) act({ type: "open_tab", id: tab });
  change({ place, thread, awaited: null, lastChannel: tab ? state.lastChannel : place });
}

let socket;

export function watch(user) {
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  socket = new WebSocket(`ws://${location.host}/api/watch?user=${user}`);
  socket.onmessage = ({ data }) => {
    const [before, workspace] = [state.workspace, JSON.parse(data)];
    const place = state.place;
    $("#offline").hidden = true;
    if (before && before.user !== workspace.user && [before.dm, "home"].includes(place)) {
      Object.assign(state, { workspace, place: null });
      go(place === "home" ? place : workspace.dm);
    } else change({ workspace });
  };
  socket.onclose = () => {
    $("#offline").hidden = false;
    setTimeout(() => socket.readyState === WebSocket.CLOSED && watch(user), 2000);
  };
}

/** The server's JSON. Throws an Error whose message can be shown. */
export async function call(path, body) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error("The playground did not answer.")));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const attempt = (action) => call("/api/act", { user: state.workspace.user, ...action });

/** Like `attempt`, but shows a refusal and gives null. */
export const act = (action) => attempt(action).catch((error) => toast(error.message));

/** Posts a message. Its thread opens when the bot starts to answer. */
export async function send(text, { channel = state.place, thread = "", files = [] } = {}) {
  const { ts } = await attempt({ type: "send", channel, ts: thread, text, files, on_screen: state.lastChannel });
  if (ts && !thread) change({ awaited: ts });
  if (!ts) change({ thread: null }); // a command's reply shows in the channel, which a thread may cover
  return ts;
}

let fading;

export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => $("#toast").replaceChildren(), 6000);
  return null;
}
