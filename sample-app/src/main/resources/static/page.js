const form = document.querySelector('#race');
const status = document.querySelector('#status');
const cards = new Map();

async function request(path, method = 'GET') {
  const response = await fetch(`demo/${path}`, { method });
  const body = await response.json();
  if (!response.ok) {
    throw new Error(body.detail ?? `The server answered ${response.status}`);
  }
  return body;
}

function addCard({ name, summary, code }) {
  const card = document.querySelector('#strategy').content.firstElementChild.cloneNode(true);
  card.id = name;
  card.hidden = name === 'redlock' || name === 'zookeeper';
  card.querySelector('h3').textContent = name;
  card.querySelector('p').textContent = summary;
  card.querySelector('pre').textContent = code;
  cards.set(name, card);
  document.querySelector('#strategies').append(card);
}

function show(races) {
  const most = figure => Math.max(1, ...races.map(race => race[figure]));
  const units = Math.max(most('stock'), most('sold'));
  const scales = { sold: units, oversold: units, ordersPerSecond: most('ordersPerSecond'), p99Millis: most('p99Millis') };
  cards.forEach((card, name) => card.hidden = !races.some(race => race.strategy === name));
  for (const race of races) {
    const card = cards.get(race.strategy);
    card.classList.toggle('oversold', race.oversold > 0);
    card.querySelector('small').textContent = `${race.served} of ${race.buyers} buyers served`
      + (race.failed ? `, ${race.failed} with an error` : '')
      + (race.oversold ? `. ${race.oversold} paid for a unit that does not exist.` : '');
    for (const bar of card.querySelectorAll('dd')) {
      const value = race[bar.dataset.figure];
      bar.querySelector('i').style.width = `${100 * value / scales[bar.dataset.figure]}%`;
      bar.querySelector('b').textContent = value.toLocaleString('en', { maximumFractionDigits: 1 });
    }
  }
}

/** Keeps the button pressed while the work runs, and reports a failure. */
async function press(button, report, work) {
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    button.disabled = false;
  }
}

form.addEventListener('submit', event => {
  event.preventDefault();
  press(form.querySelector('button'), text => status.textContent = text, async () => {
    status.textContent = 'Selling…';
    let races = await request(`race?${new URLSearchParams(new FormData(form))}`, 'POST');
    for (show(races); races.some(race => race.served < race.buyers); show(races)) {
      await new Promise(resolve => setTimeout(resolve, 100));
      races = await request('race');
    }
    status.textContent = 'Done';
  });
});

for (const fault of document.querySelectorAll('[data-fault]')) {
  const button = fault.querySelector('button');
  const list = (...steps) => fault.querySelector('ol')
    .replaceChildren(...steps.map(step => Object.assign(document.createElement('li'), { textContent: step })));
  button.addEventListener('click', () =>
    press(button, list, async () => list(...await request(`faults/${fault.dataset.fault}`, 'POST'))));
}

press(form.querySelector('button'), text => status.textContent = text, async () =>
  (await request('strategies')).forEach(addCard));
