import { Column, DataSource, Entity, Index, PrimaryColumn } from "typeorm";

// declare readers
@Entity("readers")
export class Reader {
    @PrimaryColumn("integer") id: number;
    @Column("varchar", { length: 200 }) email: string;
}

// declare orders
@Entity("orders")
export class Order {
    @PrimaryColumn("integer") id: number;
    @Column("integer", { name: "reader_id" }) readerId: number;
    @Column("varchar", { length: 20, nullable: true }) status: string | null;
    @Column("integer", { name: "total_cents" }) totalCents: number;
    @Column("timestamp", { name: "placed_at" }) placedAt: Date;
}

export default new DataSource({
    type: "postgres",
    url: process.env.DATABASE_URL,
    entities: [Reader, Order],
    migrations: ["src/migration/*.ts"],
});
