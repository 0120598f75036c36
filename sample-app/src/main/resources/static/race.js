// The race. It belongs to the sample, so every tab shows the same one and can stop it.
import { addCard, showCards } from './cards.js';
import { press, queryOf, setAvailable, setText } from './controls.js';
import { insist, request, watch } from './server.js';

/** The first of these that a seller is in speaks for the whole race. */
const STATES = {
  STOPPING: 'Stopping…',
  STARTING: 'Starting servers…',
  SELLING: 'Selling…',
  STOPPED: 'Stopped',
  DONE: 'Done',
};

const form = document.querySelector('#race');
const [start, stop] = form.querySelectorAll('button');
const report = (text) => setText(form.querySelector('.problem'), text);

/** Whether this tab has asked for a race, while the sample may still report the last one. */
let asking = false;
let latest = [];

/** Whether the sample has been restarted since the last race. */
let forgotten = false;

/** Whether the form has changes that no race has been started with. */
let edited = false;

/** The settings of the race that the form was last made to agree with. */
let filled = '';

function fillForm(races) {
  const settings = String([races[0]?.stock, races[0]?.buyers, races.length]);
  if (races.length > 0 && settings !== filled && !edited) {
    form.stock.value = races[0].stock;
    form.buyers.value = races[0].buyers;
    form.allStores.checked = races.some((race) => race.strategy === 'redlock');
  }
  filled = settings;
}

function show(races) {
  forgotten = races.length === 0 && (forgotten || latest.length > 0);
  latest = races;
  fillForm(races);
  const state = Object.keys(STATES).find((each) => races.some((race) => race.state === each));
  const running = ['STOPPING', 'STARTING', 'SELLING'].includes(state);
  const idle = forgotten ? 'The race has ended, because the sample was restarted.' : '';
  const outdated = asking && !running;
  setText(document.querySelector('#status'), outdated ? STATES.STARTING : (STATES[state] ?? idle));
  setAvailable(start, !running);
  setAvailable(stop, running);
  showCards(outdated ? [] : races);
}

async function open() {
  (await insist('demo/strategies')).forEach(addCard);
  const refresh = watch(200, () => request('demo/race', { seconds: 4 }), show);

  async function begin() {
    report('');
    asking = true;
    show(latest);
    try {
      await request(`demo/race?${queryOf(form)}`, { method: 'POST', seconds: 60 });
      edited = false;
    } finally {
      await refresh();
      asking = false;
      show(latest);
    }
  }

  form.addEventListener('submit', () => press(start, report, begin));
  stop.addEventListener('click', () => press(stop, report, () => request('demo/race', { method: 'DELETE' })));
}

form.addEventListener('submit', (event) => event.preventDefault());
for (const type of ['input', 'change']) {
  form.addEventListener(type, () => {
    edited = true;
  });
}
open();
