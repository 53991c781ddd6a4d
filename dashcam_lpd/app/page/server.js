// Addresses are relative, so each carries the secret of the page's own.
const GONE = "The app has stopped. Start it again, and use the address that it prints; your edits are saved.";

/** An error whose message is for the user. */
export class Trouble extends Error {}

/** With a body, it asks for a change. */
export async function request(path, body) {
  const change = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, change).catch(() => null);
  if (response?.ok) return response;
  if (!response || response.status === 403) throw new Trouble(GONE);
  if (response.status !== 400)
    throw new Trouble("That failed through a fault in the program. The terminal has the details.");
  const { trouble } = await response.json();
  throw new Trouble(trouble);
}

export async function ask(path, body) {
  const response = await request(path, body);
  return response.json().catch(() => Promise.reject(new Trouble(GONE)));
}

/** Does the work, and puts any trouble into `place`. Gives whether there was none. */
export async function attempt(place, work) {
  try {
    await work();
    place.textContent = "";
    return true;
  } catch (error) {
    if (!(error instanceof Trouble)) throw error;
    place.textContent = error.message;
    return false;
  }
}
