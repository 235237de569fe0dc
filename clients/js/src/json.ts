// A string or a number, so that digits inside a string or a fraction are never taken for an integer.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** JSON.parse, but an integer of up to 19 digits that a number would round becomes a string. */
export function parseJson(text: string): unknown {
  const wouldRound = (token: string) => /^-?[1-9]\d{15,18}$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(text.replace(TOKEN, (token) => (wouldRound(token) ? `"${token}"` : token)));
}
