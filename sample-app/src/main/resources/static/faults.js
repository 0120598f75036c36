// The faults, each with its script if it has one.
import { listItems, press } from './controls.js';
import { insist, request } from './server.js';

for (const fault of document.querySelectorAll('[data-fault]')) {
  const button = fault.querySelector('button');
  const list = (...steps) => fault.querySelector('.steps').replaceChildren(...listItems(steps));
  button.addEventListener('click', () =>
    press(button, list, async () => {
      list();
      list(...(await request(`demo/faults/${fault.dataset.fault}`, { method: 'POST' })));
    }),
  );
}

insist('demo/faults/scripts').then((scripts) => {
  for (const [name, source] of Object.entries(scripts)) {
    document.querySelector(`[data-fault=${name}] .script`).replaceChildren(...listItems(source.split('\n')));
  }
});
