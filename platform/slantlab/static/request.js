const PATIENCE_MS = 15_000;

/**
 * Calls the API as the person who is signed in. The status is 0 if the server did not answer.
 * @param {string} method
 * @param {string} url
 * @param {object} [body] sent as JSON, unless it is a form
 * @returns {Promise<{ status: number, ok: boolean, data: any }>}
 */
export async function request(method, url, body) {
  // Signing in again, in another tab, renews this cookie.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
  const isForm = body instanceof FormData;
  const headers = { "X-CSRFToken": token, ...(isForm ? {} : { "Content-Type": "application/json" }) };
  try {
    const response = await fetch(url, { method, headers, body: isForm ? body : JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) });
    return { status: response.status, ok: response.ok, data: response.status === 204 ? null : await response.json() };
  } catch {
    return { status: 0, ok: false, data: { detail: "The server did not answer." } };
  }
}
