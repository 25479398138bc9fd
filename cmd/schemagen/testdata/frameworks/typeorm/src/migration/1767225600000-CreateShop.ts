import type { MigrationInterface, QueryRunner } from "typeorm";

export class CreateShop1767225600000 implements MigrationInterface {
    public async up(queryRunner: QueryRunner): Promise<void> {
        await queryRunner.query(`CREATE TABLE readers (id integer PRIMARY KEY, email varchar(200) NOT NULL)`);
        await queryRunner.query(`CREATE TABLE orders (id integer PRIMARY KEY, reader_id integer NOT NULL,
            status varchar(20), total_cents integer NOT NULL, placed_at timestamp NOT NULL)`);
    }

    public async down(): Promise<void> {}
}
