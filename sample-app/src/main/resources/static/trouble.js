// The banner that says when the sample or its Redis is away.
import { setText } from './controls.js';
import { exchange, watch } from './server.js';

/** The race's route waits for no store, so its silence is the sample's own. */
async function diagnose() {
  try {
    await exchange('demo/race', { seconds: 4 });
  } catch {
    return { sample: 'The sample does not answer: it has stopped or is frozen. This page goes on when it is back.' };
  }
  return { sample: '' };
}

watch(500, diagnose, ({ sample }) => setText(document.querySelector('#sample-trouble'), sample));

watch(
  1000,
  () => exchange('actuator/health/distlock/redis'),
  ({ body }) =>
    setText(
      document.querySelector('#redis-trouble'),
      body.status === 'DOWN' ? `Redis does not answer, so nothing can be sold. ${body.details?.error ?? ''}` : '',
    ),
);
