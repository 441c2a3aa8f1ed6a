// The workspace as the server last sent it, where the person is in it, and the calls that change it.
import { $ } from "./dom.js";
import { keep, startOver } from "./kept.js";

export const state = {
  workspace: null,
  trial: null, // its data folder, which no other run of `wipeboard try` has
  user: "UADA",
  place: "CGENERAL",
  lastChannel: "CGENERAL",
  thread: null,
  threadSince: null, // the time of the channel's newest message when the thread was opened
  awaited: null, // {ts} of the post whose thread opens when the bot starts to answer
  inspecting: false, // a phone shows the inspector in place of the chat
};
Object.assign(state, keep("state", () => ({ ...state, workspace: null })));

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

export function change(changes = {}) {
  Object.assign(state, changes);
  if (state.workspace) for (const listener of listeners) listener(state.workspace);
}

export const personOf = (id) => state.workspace.people.find((person) => person.id === id) ?? { id, name: "Slackbot" };
export const channelOf = (id = state.place) => state.workspace.channels.find((channel) => channel.id === id);

const tabOf = (place) => ({ home: "home", [state.workspace.dm]: "messages" })[place];

/** Every move that the person makes. Opening one of the bot's tabs, even again, has the bot fill it anew. */
export function go(place, thread = null) {
  const tab = tabOf(place);
  if (tab && (place !== state.place || tab === "home")) act({ type: "open_tab", id: tab });
  const threadSince = channelOf(place)?.messages.at(-1)?.ts;
  change({ place, thread, threadSince, awaited: null, inspecting: false, lastChannel: tab ? state.lastChannel : place });
}

function receive(workspace) {
  if (state.trial && state.trial !== workspace.dataDir) return startOver();
  const before = state.workspace;
  $("#offline").hidden = true;
  Object.assign(state, { workspace, trial: workspace.dataDir, user: workspace.user });
  if (before && before.user !== workspace.user) {
    state.awaited = null;
    if (state.place === before.dm) Object.assign(state, { place: workspace.dm, thread: null });
  }
  if (before?.user !== workspace.user && tabOf(state.place)) act({ type: "open_tab", id: tabOf(state.place) });
  change();
}

let socket;

export function watch(user) {
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  socket = new WebSocket(`ws://${location.host}/api/watch?user=${user}`);
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    $("#offline").hidden = false;
    setTimeout(() => socket.readyState === WebSocket.CLOSED && watch(user), 2000);
  };
}

/** The server's JSON. Rejects with an Error whose message can be shown. `fetch` could not report progress. */
export function call(path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(body ? "POST" : "GET", path);
    if (onProgress) request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onerror = () => reject(new Error("The playground did not answer."));
    request.onload = () => (request.status === 200 ? resolve(JSON.parse(request.response)) : reject(new Error(request.response)));
    request.send(body && (body instanceof Blob ? body : JSON.stringify(body)));
  });
}

export const attempt = (action) => call("/api/act", { user: state.user, ...action });

/** Like `attempt`, but shows a refusal and gives null. */
export const act = (action) => attempt(action).catch((error) => toast(error.message));

/** Posts a message, as the person and from the place of this moment. `files` may be a promise of their ids. */
export async function send(text, { channel = state.place, thread = "", files = [] } = {}) {
  const action = { type: "send", user: state.user, channel, ts: thread, text, on_screen: state.lastChannel };
  const post = { ts: null };
  change({ awaited: thread ? null : post, inspecting: false });
  post.ts = (await attempt({ ...action, files: await files })).ts;
  change();
}

let fading;

export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => $("#toast").replaceChildren(), 6000);
  return null;
}
