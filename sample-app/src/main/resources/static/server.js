// How the page talks to the sample.

/** Gives the status and body of any answer. Silence, from a stopped or a frozen sample, becomes a plain error. */
export async function exchange(path, { method = 'GET', seconds = 15 } = {}) {
  try {
    const response = await fetch(path, { method, signal: AbortSignal.timeout(1000 * seconds) });
    return { ok: response.ok, status: response.status, body: await response.json() };
  } catch (cause) {
    throw new Error('The sample did not answer.', { cause });
  }
}

/** Gives the body of a successful answer. */
export async function request(path, options) {
  const { ok, status, body } = await exchange(path, options);
  if (!ok) {
    throw new Error(body.detail ?? `The sample answered ${status}.`);
  }
  return body;
}

export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** Gets what the page cannot do without, however long the sample is away. */
export function insist(path) {
  return request(path).catch(() => sleep(1000).then(() => insist(path)));
}

/**
 * Reads and shows something for as long as the page is open. A failed read leaves the last answer, and the banner says
 * why. The returned function reads at once. An answer that a later one has overtaken is dropped.
 */
export function watch(millis, read, show) {
  let asked = 0;
  let shown = 0;
  async function refresh() {
    const turn = ++asked;
    const answer = await read().catch(() => null);
    if (answer && turn > shown) {
      shown = turn;
      show(answer);
    }
  }
  const repeat = () => refresh().finally(() => setTimeout(repeat, millis));
  repeat();
  return refresh;
}
