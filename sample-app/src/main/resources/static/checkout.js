// The checkout. A tab has one cart at a time, whose id outlasts a reload.
import { press, setAvailable, setText } from './controls.js';
import { request, watch } from './server.js';

const panel = document.querySelector('#checkout');
const form = panel.querySelector('form');
const [reserve, pay, release] = ['reserve', 'pay', 'release'].map((id) => document.getElementById(id));
const report = (text) => setText(panel.querySelector('.problem'), text);
const cartPath = () => `carts/${sessionStorage.cart}`;

const NO_CART = { status: 'UNKNOWN', lines: {} };
const SENTENCES = {
  UNKNOWN: () => 'There is no cart.',
  RESERVED: () => 'Reserved. Pay before the time is up.',
  CONFIRMED: () => 'Paid. The units are sold, and can be refunded.',
  RELEASED: () => 'Given up. The units are on sale again.',
  EXPIRED: () => 'Expired. The units are on sale again.',
  SOLD_OUT: ({ refusedItem }) => `Sold out: ${refusedItem}. Nothing is held.`,
  LIMIT_REACHED: ({ refusedItem }) => `Over this buyer's limit: ${refusedItem}. Nothing is held.`,
};

let order = NO_CART;

/** The cart is read first, so that the shelf is never behind it. */
async function read() {
  const cart = sessionStorage.cart ? await request(cartPath()) : NO_CART;
  return { cart, shelf: await request('shelf') };
}

function show({ cart, shelf }) {
  order = cart;
  const held = cart.status === 'RESERVED';
  const paid = cart.status === 'CONFIRMED';
  const seconds = Math.max(0, Math.ceil((Date.parse(cart.expiresAt) - Date.now()) / 1000));
  setText(document.querySelector('#order'), SENTENCES[cart.status](cart));
  setText(document.querySelector('#countdown'), held ? `${seconds} s left` : '');
  setAvailable(reserve, !held);
  // A late payment can be tried, to see it refused.
  setAvailable(pay, held || cart.status === 'EXPIRED');
  setAvailable(release, held);
  for (const row of panel.querySelectorAll('[data-item]')) {
    const units = held || paid ? (cart.lines[row.dataset.item] ?? 0) : 0;
    setText(row.querySelector('.shelf'), String(shelf[row.dataset.item]));
    setText(row.querySelector('.cart'), String(units));
    setAvailable(row.querySelector('button'), paid && units > 0);
  }
}

const refresh = watch(400, read, show);

/** The step posts to a route under the cart's. */
function act(button, step) {
  press(button, report, async () => {
    report('');
    await step((route) => request(cartPath() + route, { method: 'POST' }));
    await refresh();
  });
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  act(reserve, (post) => {
    sessionStorage.cart = crypto.randomUUID();
    return post(`?${new URLSearchParams(new FormData(form))}`);
  });
});

pay.addEventListener('click', () =>
  act(pay, async (post) => {
    if ((await post('/pay')).status !== 'CONFIRMED') {
      report('Too late: nothing was sold, so the payment is cancelled.');
    }
  }),
);

release.addEventListener('click', () => act(release, (post) => post('/release')));

for (const row of panel.querySelectorAll('[data-item]')) {
  const { item } = row.dataset;
  const button = row.querySelector('button');
  // The refund's id follows from what the page shows, so a second press after a lost answer refunds nothing more.
  button.addEventListener('click', () =>
    act(button, (post) => post(`/refunds/${item}-${order.lines[item]}?item=${item}`)),
  );
}
