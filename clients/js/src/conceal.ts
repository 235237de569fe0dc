// Public IDs: a key encrypted as one AES-256 block, and written as a TypeID. sql/common/36-conceal.sql does the same.
import { type Cipher, createCipheriv, createDecipheriv, createHmac, type Decipher } from "node:crypto";
import { BAD_PARAMETER, IdgenError } from "./errors.js";
import { type Int64, lowBits, readInt64, toHex, uuidBits, writeUuid } from "./values.js";
import { isPrefix, PREFIX_RULE, readTypeId, writeTypeId } from "./wide.js";

/** At least 16 bytes. A string stands for its UTF-8 bytes or, as in SQL, is "\x" and hex digits. */
export type ConcealKey = Uint8Array | string;

const AES = "aes-256-ecb";

function keyBytes(key: ConcealKey): Uint8Array {
  if (typeof key !== "string" || !key.includes("\\")) {
    return typeof key === "string" ? Buffer.from(key) : key;
  }
  if (!/^\\x([0-9a-fA-F]{2})*$/.test(key)) {
    throw new IdgenError(BAD_PARAMETER, "SQL reads a backslash in a key as an escape. Pass the key as a Buffer.");
  }
  return Buffer.from(key.slice(2), "hex");
}

// No message quotes the key, nor the prefix, which is the key when the two are swapped.
function blockKey(prefix: string, key: ConcealKey): Buffer {
  if (!isPrefix(prefix)) {
    throw new IdgenError(BAD_PARAMETER, `invalid prefix for a public ID. Expected ${PREFIX_RULE}.`);
  }
  const bytes = keyBytes(key);
  if (!ArrayBuffer.isView(bytes) || bytes.byteLength < 16) {
    throw new IdgenError(BAD_PARAMETER, "the key for public IDs must be a string or a Buffer of at least 16 bytes");
  }
  return createHmac("sha256", bytes).update(prefix).digest();
}

function transform(cipher: Cipher | Decipher, block: bigint): bigint {
  cipher.setAutoPadding(false);
  return BigInt(`0x${cipher.update(toHex(block), "hex", "hex")}`);
}

/** A public form of a 64-bit ID or a UUID, which shows neither its time nor its order. */
export function conceal(id: Int64, prefix: string, key: ConcealKey): string;
export function conceal(id: Int64 | null, prefix: string, key: ConcealKey): string | null;
export function conceal(id: Int64 | null, prefix: string, key: ConcealKey): string | null {
  const cipher = createCipheriv(AES, blockKey(prefix, key), null);
  if (id === null) {
    return null;
  }
  return writeTypeId(prefix, transform(cipher, uuidBits(id) ?? BigInt.asUintN(64, readInt64(id)) << 64n));
}

// The key is checked first, so that a fault in the caller's set-up is never mistaken for an ID that does not exist.
function reveal(publicId: string | null, prefix: string, key: ConcealKey): bigint | null {
  const decipher = createDecipheriv(AES, blockKey(prefix, key), null);
  const parts = readTypeId(publicId);
  return parts?.prefix === prefix ? transform(decipher, parts.bits) : null;
}

/** The 64-bit ID that conceal() hid, or null if the text is malformed, has another prefix or is not of this key. */
export function revealBigint(publicId: string | null, prefix: string, key: ConcealKey): bigint | null {
  const block = reveal(publicId, prefix, key);
  return block !== null && (block & lowBits(64)) === 0n ? BigInt.asIntN(64, block >> 64n) : null;
}

/** The UUID that conceal() hid, or null if the text is malformed or has another prefix. A forgery gives a random UUID. */
export function revealUuid(publicId: string | null, prefix: string, key: ConcealKey): string | null {
  const block = reveal(publicId, prefix, key);
  return block === null ? null : writeUuid(block);
}
