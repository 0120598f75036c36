// The banner that says when the sample or its Redis is away.
import { setText } from './controls.js';
import { exchange, watch } from './server.js';

/** Once something is back, the errors that its absence has caused no longer hold. */
function show(selector, text) {
  const line = document.querySelector(selector);
  if (line.textContent && !text) {
    for (const problem of document.querySelectorAll('.problem')) {
      problem.replaceChildren();
    }
  }
  setText(line, text);
}

/** The race's route waits for no store, so its silence is the sample's own. */
const isAway = () =>
  exchange('demo/race', { seconds: 4 }).then(
    () => ({ away: false }),
    () => ({ away: true }),
  );

watch(500, isAway, ({ away }) =>
  show(
    '#sample-trouble',
    away ? 'The sample does not answer: it has stopped or is frozen. This page goes on when it is back.' : '',
  ),
);
watch(
  1000,
  () => exchange('actuator/health/distlock/redis'),
  ({ body }) =>
    show(
      '#redis-trouble',
      body.status === 'DOWN' ? `Redis does not answer, so nothing can be sold. ${body.details?.error ?? ''}` : '',
    ),
);
