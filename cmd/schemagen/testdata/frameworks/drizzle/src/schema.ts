import { sql } from "drizzle-orm";
import { index, integer, pgTable, timestamp, varchar } from "drizzle-orm/pg-core";

export const readers = pgTable(
  "readers",
  { id: integer().primaryKey(), email: varchar({ length: 200 }).notNull() },
  (t) => [
    // declare readers
  ],
);

export const orders = pgTable(
  "orders",
  {
    id: integer().primaryKey(),
    customer: integer("reader_id").notNull(),
    status: varchar({ length: 20 }),
    total_cents: integer().notNull(),
    placedAt: timestamp("placed_at").notNull(),
  },
  (t) => [
    // declare orders
  ],
);
