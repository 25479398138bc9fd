import { IsNull, Raw } from "typeorm";
import source, { Order, Reader } from "./data-source";

async function drive() {
    const { manager } = await source.initialize();
    for (let n = 1; n <= 40; n++) {
        const select = { id: true, totalCents: true };
        await manager.find(Order, { select, where: { readerId: n }, order: { placedAt: "DESC" }, take: 5 });
        await manager.findOne(Order, { where: { status: IsNull() }, order: { placedAt: "ASC" } });
        const email = Raw((column) => `lower(${column}) = :email`, { email: `reader${n}@example.test` });
        await manager.findBy(Reader, { email });
    }
    await source.destroy();
}

drive();
