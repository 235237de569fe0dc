export default {
  dialect: "postgresql",
  schema: ["./schema.ts", "./items.ts"],
  dbCredentials: { url: "postgresql://" },
};
