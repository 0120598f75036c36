// The checkout. A tab has one open cart at a time, and keeps its paid ones. Their ids outlast a reload.
import { press, queryOf, setAvailable, setText } from './controls.js';
import { isRefunded, showPaid, units } from './paid.js';
import { request, watch } from './server.js';

const panel = document.querySelector('#checkout');
const form = panel.querySelector('form');
const [reserve, pay, extend, release] = form.querySelectorAll('button');
const report = (text) => setText(panel.querySelector('.problem'), text);

const NO_CART = { status: 'UNKNOWN', lines: {} };
const SENTENCES = {
  UNKNOWN: () => 'There is no cart.',
  RESERVED: () => 'Reserved. Pay before the time is up.',
  CONFIRMED: (order) =>
    isRefunded(order)
      ? 'Refunded in full. The units are on sale again.'
      : 'Paid. The units are sold, and can be refunded.',
  RELEASED: () => 'Given up. The units are on sale again.',
  EXPIRED: () => 'Expired. The units are on sale again.',
  SOLD_OUT: ({ refusedItem: item, lines }) =>
    `Too few were on sale for your ${units(lines[item], item)}. Nothing is held.`,
  LIMIT_REACHED: ({ refusedItem }) => `Over this buyer's limit: ${refusedItem}. Nothing is held.`,
};

/** The open cart's id is the last. */
let ids = JSON.parse(sessionStorage.carts ?? '[]');
let cart = NO_CART;

function remember(next) {
  ids = next;
  sessionStorage.carts = JSON.stringify(ids);
}

/** The carts are read first, so that the books are never behind them. */
async function read() {
  const orders = new Map(await Promise.all(ids.map(async (id) => [id, await request(`carts/${id}`)])));
  return { orders, books: await request('books') };
}

const isOver = (order) => order !== undefined && !['RESERVED', 'CONFIRMED'].includes(order.status);

function show({ orders, books }) {
  remember(ids.filter((id) => id === ids.at(-1) || !isOver(orders.get(id))));
  cart = orders.get(ids.at(-1)) ?? NO_CART;
  const held = cart.status === 'RESERVED';
  setText(document.querySelector('#order'), SENTENCES[cart.status](cart));
  countDown();
  setAvailable(reserve, !held);
  // A late payment can be tried, to see it refused.
  setAvailable(pay, held || cart.status === 'EXPIRED');
  setAvailable(extend, held);
  setAvailable(release, held);
  for (const cell of panel.querySelectorAll('#books td')) {
    setText(cell, String(books[cell.parentElement.dataset.item][cell.dataset.figure]));
  }
  showPaid(new Map([...orders].filter(([, order]) => order.status === 'CONFIRMED')), { report, refresh });
}

/** It goes on while the sample is away, as the hold does. */
function countDown() {
  const seconds = Math.max(0, Math.ceil((Date.parse(cart.expiresAt) - Date.now()) / 1000));
  setText(document.querySelector('#countdown'), cart.status === 'RESERVED' ? `${seconds} s left` : '');
}

const refresh = watch(400, read, show);
setInterval(countDown, 250);

/** The step posts to a route under the open cart's. */
function act(button, step) {
  press(button, report, async () => {
    report('');
    await step((route) => request(`carts/${ids.at(-1)}${route}`, { method: 'POST' }));
    await refresh();
  });
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  act(reserve, (post) => {
    remember([...ids, crypto.randomUUID()]);
    return post(`?${queryOf(form)}`);
  });
});
pay.addEventListener('click', () =>
  act(pay, async (post) => {
    if ((await post('/pay')).status !== 'CONFIRMED') {
      report('Too late: nothing was sold, so the payment is cancelled.');
    }
  }),
);
extend.addEventListener('click', () => {
  if (form.seconds.reportValidity()) {
    act(extend, (post) => post(`/extend?seconds=${form.seconds.valueAsNumber}`));
  }
});
release.addEventListener('click', () => act(release, (post) => post('/release')));
