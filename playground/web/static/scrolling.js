// Keeps a list's end or one of its rows in view until the person scrolls, even if the list is hidden or resized.

const NEAR_THE_END = 60;
const lists = new WeakMap();

function positionOf(list) {
  if (lists.has(list)) return lists.get(list);
  // `top` and `end` are as we last left them, which tells the person's scrolling from the browser's.
  const position = { follows: true, row: null, last: null, top: 0, end: 0 };
  lists.set(list, position);
  list.addEventListener("scroll", () => scroll(list));
  new ResizeObserver(() => scroll(list)).observe(list);
  return position;
}

export function scroll(list) {
  const position = positionOf(list);
  if (!list.offsetParent) return void (position.end = null);
  const end = list.scrollHeight - list.clientHeight;
  if (end === position.end && Math.abs(list.scrollTop - position.top) > 1) {
    Object.assign(position, { follows: end - list.scrollTop < NEAR_THE_END && list.scrollTop > position.top, row: null });
  }
  if (position.row?.isConnected && position.last === list.lastChild) list.scrollTop = position.row.offsetTop;
  else if (position.follows) list.scrollTop = end;
  Object.assign(position, { top: list.scrollTop, end });
}

export function showEnd(list) {
  Object.assign(positionOf(list), { follows: true, row: null, end: null });
  scroll(list);
}

/** From its first line, until a newer one comes. */
export function showRow(list, row) {
  Object.assign(positionOf(list), { follows: row === list.lastChild, row, last: list.lastChild, end: null });
  scroll(list);
}
