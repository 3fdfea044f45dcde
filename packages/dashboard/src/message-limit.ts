/** Room for the longest group id, escaped. The server drops a WebSocket that sends more, so the page does not. */
export const MAX_MESSAGE_BYTES = 256 * 1024;
const ENVELOPE_BYTES = 64;

export const fitsInMessage = (request: object): boolean =>
  new TextEncoder().encode(JSON.stringify(request)).length + ENVELOPE_BYTES <= MAX_MESSAGE_BYTES;
