CREATE TABLE "items" (
	"id" bigint PRIMARY KEY DEFAULT idgen.idgen_js53() NOT NULL,
	"order_id" bigint NOT NULL,
	"product" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "orders" (
	"id" bigint PRIMARY KEY DEFAULT idgen.idgen_js53() NOT NULL,
	"customer" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "items" ADD CONSTRAINT "items_order_id_orders_id_fk" FOREIGN KEY ("order_id") REFERENCES "public"."orders"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "items_order_id_index" ON "items" USING btree ("order_id");