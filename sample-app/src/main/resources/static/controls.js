// Buttons and text.

/** A button that is `disabled` would lose the keyboard's focus, so it is only marked. */
export function setAvailable(button, available) {
  button.setAttribute('aria-disabled', !available);
}

/** Runs the work unless the button is unavailable or still at work, and reports a failure. */
export async function press(button, report, work) {
  if (button.matches('[aria-disabled=true], [aria-busy=true]')) {
    return;
  }
  button.setAttribute('aria-busy', true);
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    button.removeAttribute('aria-busy');
  }
}

/** Leaves equal text alone, so that a screen reader does not repeat it and a selection stays. */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

export function listItems(texts) {
  return texts.map((textContent) => Object.assign(document.createElement('li'), { textContent }));
}

/** A form's values for a query. A number field also takes 1e3 and 10.0, which go as plain digits. */
export function queryOf(form) {
  const query = new URLSearchParams(new FormData(form));
  for (const field of form.querySelectorAll('[type=number]')) {
    query.set(field.name, field.valueAsNumber);
  }
  return query;
}
