// The paid orders, each with its refund buttons.
import { press, setAvailable, setText } from './controls.js';
import { request, sleep } from './server.js';

const PLURALS = { camera: 'cameras', battery: 'batteries' };

/** A second press within this time is taken for a double click. */
const DOUBLE_CLICK_MILLIS = 800;

const list = document.querySelector('#paid');

export const units = (count, item) => `${count} ${count === 1 ? item : PLURALS[item]}`;

export const isRefunded = (order) => Object.values(order.lines).every((count) => count === 0);

/** A refund keeps its id until its answer has come, so another press after a lost answer refunds nothing more. */
async function refund(id, item) {
  const key = `refund ${id} ${item}`;
  sessionStorage[key] ??= crypto.randomUUID();
  await request(`carts/${id}/refunds/${sessionStorage[key]}?item=${item}`, { method: 'POST' });
  sessionStorage.removeItem(key);
}

function addRow(id, order, { report, refresh }) {
  const row = Object.assign(document.createElement('li'), { id });
  row.append(document.createElement('span'));
  for (const item of Object.keys(order.lines)) {
    const button = Object.assign(document.createElement('button'), { textContent: `Refund one ${item}` });
    button.dataset.item = item;
    button.addEventListener('click', () =>
      press(button, report, async () => {
        report('');
        await refund(id, item);
        await Promise.all([refresh(), sleep(DOUBLE_CLICK_MILLIS)]);
      }),
    );
    row.append(button);
  }
  list.append(row);
  return row;
}

/** The orders come by their ids. A row that stays is not made again, so its button keeps the focus. */
export function showPaid(orders, panel) {
  for (const row of [...list.children].filter(({ id }) => !orders.has(id))) {
    row.remove();
  }
  for (const [id, order] of orders) {
    const row = document.getElementById(id) ?? addRow(id, order, panel);
    const lines = Object.entries(order.lines).map(([item, count]) => units(count, item));
    const text = isRefunded(order) ? 'refunded in full' : lines.join(' and ');
    setText(row.querySelector('span'), `Paid by ${order.buyer}: ${text}.`);
    for (const button of row.querySelectorAll('button')) {
      setAvailable(button, order.lines[button.dataset.item] > 0);
    }
  }
}
