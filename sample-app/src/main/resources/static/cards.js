// One card for each seller.
import { setText } from './controls.js';

const OTHER_STORES = ['redlock', 'zookeeper'];
const cards = new Map();
const number = (value) => value.toLocaleString('en', { maximumFractionDigits: 1 });

export function addCard({ name, summary, code }) {
  const card = document.querySelector('#strategy').content.firstElementChild.cloneNode(true);
  card.id = name;
  card.hidden = OTHER_STORES.includes(name);
  card.querySelector('h3').textContent = name;
  card.querySelector('p').textContent = summary;
  card.querySelector('pre').textContent = code;
  cards.set(name, card);
  document.querySelector('#strategies').append(card);
}

/** A seller that is in no race, or whose race has not begun, has no figures. */
export function showCards(races) {
  const most = (figure) => Math.max(1, ...races.map((race) => race[figure]));
  const units = Math.max(most('stock'), most('sold'));
  const scales = { ordersPerSecond: most('ordersPerSecond'), p99Millis: most('p99Millis') };
  for (const [name, card] of cards) {
    const entry = races.find((race) => race.strategy === name);
    const race = entry?.state === 'STARTING' ? undefined : entry;
    card.hidden = !entry && OTHER_STORES.includes(name);
    card.classList.toggle('oversold', race?.oversold > 0);
    setText(card.querySelector('small'), race ? summary(race) : '');
    for (const bar of card.querySelectorAll('dd')) {
      const value = race?.[bar.dataset.figure];
      bar.querySelector('i').style.width = `${(100 * (value ?? 0)) / (scales[bar.dataset.figure] ?? units)}%`;
      setText(bar.querySelector('b'), typeof value === 'number' ? number(value) : '–');
    }
  }
}

function summary({ stock, served, buyers, sold, errors, unknown, oversold }) {
  return [
    `${number(served)} of ${number(buyers)} buyers served.`,
    ...Object.entries(errors).map(([reason, count]) => `${number(count)} got an error: ${reason}.`),
    unknown && `${number(unknown)} of those may have taken a unit.`,
    oversold && `${number(oversold)} ${oversold === 1 ? 'unit' : 'units'} came from nowhere.`,
    sold > stock && `${number(sold - stock)} paid for a unit that does not exist.`,
  ]
    .filter(Boolean)
    .join(' ');
}
