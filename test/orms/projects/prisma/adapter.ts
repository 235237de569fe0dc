// Prisma's driver adapter, with the three repairs that its schema engine in WebAssembly needs on any database.
import { PrismaPg } from "@prisma/adapter-pg";
import { Pool } from "pg";

// The engine reads the catalog, whose types "char", name and name[] the stock adapter refuses.
const asText = (oid: number) => ({ 18: 25, 19: 25, 1003: 1009 })[oid] ?? oid;

class CatalogPool extends Pool {
  async query(query, values) {
    const types = { getTypeParser: (oid, format) => query.types.getTypeParser(asText(oid), format) };
    const result = await super.query(query.types ? { ...query, types } : query, values);
    result.fields?.forEach((field) => (field.dataTypeID = asText(field.dataTypeID)));
    return result;
  }
}

export class Adapter extends PrismaPg {
  constructor(database?: string) {
    super(new CatalogPool({ database, allowExitOnIdle: true }));
  }

  // The stock adapter cuts a migration at every semicolon, even inside a string or a function's body.
  async connect() {
    const connection = await super.connect();
    connection.executeScript = async (script) => void (await connection.underlyingDriver().query(script));
    return connection;
  }

  // The stock adapter drops its shadow database while it is still connected to it.
  async connectToShadowDb() {
    const database = `shadow_${crypto.randomUUID().slice(0, 8)}`;
    await (await this.connect()).executeScript(`CREATE DATABASE ${database}`);
    return new Adapter(database).connect();
  }
}
