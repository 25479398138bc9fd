import { desc, eq, isNull, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { orders, readers } from "./schema";

async function drive() {
  const db = drizzle(process.env.DATABASE_URL!);
  for (let n = 1; n <= 40; n++) {
    const totals = db.select({ id: orders.id, total: orders.total_cents }).from(orders);
    await totals.where(eq(orders.customer, n)).orderBy(desc(orders.placedAt)).limit(5);
    await db.select().from(orders).where(isNull(orders.status)).orderBy(orders.placedAt).limit(1);
    await db.select().from(readers).where(eq(sql`lower(${readers.email})`, `reader${n}@example.test`));
  }
  await db.$client.end();
}

drive();
