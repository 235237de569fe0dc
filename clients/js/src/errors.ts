/** Bad input. */
export class IdgenError extends Error {
  override name = "IdgenError";
  /** The SQLSTATE that idgen's SQL functions raise for such input. */
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const OUT_OF_RANGE = "22003";
export const BAD_TIME = "22008";
export const BAD_PARAMETER = "22023";
export const BAD_TEXT = "22P02";

/** A value as a message shows it. */
export function excerpt(value: unknown): string {
  const text = String(value);
  const short = text.length > 100 ? `${text.slice(0, 100)}...` : text;
  return typeof value === "string" ? JSON.stringify(short) : short;
}

export function badText(what: string, given: unknown, expected: string): IdgenError {
  return new IdgenError(BAD_TEXT, `invalid ${what}: ${excerpt(given)}. Expected ${expected}.`);
}
