// The faults, each with its script if it has one.
import { listItems, press } from './controls.js';
import { insist, request } from './server.js';

for (const fault of document.querySelectorAll('[data-fault]')) {
  const button = fault.querySelector('button');
  const steps = fault.querySelector('.steps');
  const list = (...texts) => steps.replaceChildren(...listItems(texts));
  const report = (text) => {
    steps.classList.add('problem');
    list(text);
  };
  button.addEventListener('click', () =>
    press(button, report, async () => {
      steps.classList.remove('problem');
      list();
      list(...(await request(`demo/faults/${fault.dataset.fault}`, { method: 'POST', seconds: 120 })));
    }),
  );
}

insist('demo/faults/scripts').then((scripts) => {
  for (const [name, source] of Object.entries(scripts)) {
    document.querySelector(`[data-fault=${name}] .script`).replaceChildren(...listItems(source.split('\n')));
  }
});
