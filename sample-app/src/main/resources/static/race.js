// The race. It belongs to the sample, so every tab shows the same one and can stop it.
import { addCard, showCards } from './cards.js';
import { press, setAvailable, setText } from './controls.js';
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

function show(races) {
  latest = races;
  const state = Object.keys(STATES).find((each) => races.some((race) => race.state === each));
  const running = ['STOPPING', 'STARTING', 'SELLING'].includes(state);
  const outdated = asking && !running;
  setText(document.querySelector('#status'), outdated ? STATES.STARTING : (STATES[state] ?? ''));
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
      await request(`demo/race?${new URLSearchParams(new FormData(form))}`, { method: 'POST', seconds: 60 });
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
open();
