// All that needs nothing of Node's.
export { IdgenError } from "./errors.js";
export { feed, type FeedOptions, type Query } from "./feed.js";
export { installSql } from "./install.js";
export { parseJson } from "./json.js";
export { instagram, type InstagramFields, js53, type Layout, layout, snowflake, type SnowflakeFields } from "./layouts.js";
export type { Int64 } from "./values.js";
export { type TypeId, typeid, type Ulid, ulid, type UuidV7, uuidV7 } from "./wide.js";
